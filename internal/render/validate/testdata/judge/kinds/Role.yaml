apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: leader-election
  namespace: shop
  labels: {app: storefront}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [storefront]
    verbs: [get, update, patch]
  - apiGroups: [""]
    resources: [events, pods/log]
    verbs: [create, get]
