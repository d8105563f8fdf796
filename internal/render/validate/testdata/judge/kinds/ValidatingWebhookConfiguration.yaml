# The rules match a group that the cluster lacks, so the API server never calls these webhooks.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: billing
webhooks:
  - name: invoices.billing.example.com
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Equivalent
    timeoutSeconds: 5
    clientConfig:
      caBundle: Y2VydGlmaWNhdGU=
      service: {name: billing, namespace: shop, path: /validate/invoices, port: 8443}
    rules:
      - apiGroups: [billing.example.com]
        apiVersions: [v1]
        resources: [invoices, invoices/status]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}]
    matchConditions:
      - {name: not-the-operator, expression: request.userInfo.username != 'billing'}
  - name: refunds.billing.example.com
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    clientConfig: {url: "https://billing.example.com/validate"}
    objectSelector: {matchLabels: {audited: "true"}}
    rules:
      - {apiGroups: [billing.example.com], apiVersions: ["*"], resources: [refunds], operations: ["*"]}
