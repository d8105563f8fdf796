apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop:metrics-reader
  labels: {rbac.example.com/aggregate-to-monitoring: "true"}
rules:
  - apiGroups: ["", apps]
    resources: [nodes, nodes/metrics, deployments]
    verbs: [get, list, watch]
  - nonResourceURLs: [/metrics, /healthz/*]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: monitoring}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.example.com/aggregate-to-monitoring: "true"}
    - matchExpressions: [{key: rbac.example.com/observer, operator: Exists}]
