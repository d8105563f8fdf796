apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shop:metrics-reader
  annotations: {example.com/reason: The agent scrapes every node.}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "shop:metrics-reader"}
subjects:
  - {kind: ServiceAccount, name: node-agent, namespace: shop}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "example:observers"}
