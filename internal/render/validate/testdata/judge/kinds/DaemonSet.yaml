apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-agent
  namespace: shop
spec:
  minReadySeconds: 5
  revisionHistoryLimit: 3
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}
  selector:
    matchLabels: {app: node-agent}
  template:
    metadata:
      labels: {app: node-agent}
    spec:
      hostNetwork: true
      hostPID: true
      dnsPolicy: ClusterFirstWithHostNet
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {operator: Exists, effect: NoSchedule}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 600}
        - {key: dedicated, operator: Equal, value: edge}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}
                  - {key: example.com/virtual, operator: DoesNotExist}
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 10
              preference:
                matchExpressions: [{key: example.com/cores, operator: Gt, values: ["4"]}]
      containers:
        - name: agent
          image: registry.example.com/agent:0.9.2
          terminationMessagePolicy: FallbackToLogsOnError
          ports: [{name: metrics, containerPort: 9100, hostPort: 9100}]
          env:
            - name: NODE
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}
          resources:
            requests: {cpu: 50m, hugepages-2Mi: 64Mi}
            limits: {memory: 128Mi, hugepages-2Mi: 64Mi, example.com/nic: 1}
          securityContext: {privileged: true, runAsUser: 0}
          volumeMounts:
            - {name: pods, mountPath: /var/lib/kubelet/pods, mountPropagation: Bidirectional}
            - {name: identity, mountPath: /var/run/identity}
      volumes:
        - name: pods
          hostPath: {path: /var/lib/kubelet/pods, type: Directory}
        - name: identity
          projected:
            sources:
              - serviceAccountToken: {audience: collector, expirationSeconds: 3600, path: token}
              - configMap:
                  name: trust
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]
