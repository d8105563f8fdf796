apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: leader-election
  namespace: shop
  labels: {app: storefront}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: leader-election}
subjects:
  - {kind: ServiceAccount, name: storefront, namespace: shop}
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: on-call@example.com}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: web-team}
