apiVersion: v1
kind: ServiceAccount
metadata:
  name: storefront
  namespace: shop
  labels: {app.kubernetes.io/name: storefront, tier: web}
  annotations: {iam.example.com/role: shop-reader}
  finalizers: [iam.example.com/revoke]
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
secrets: [{name: storefront-token}, {name: orders}]
