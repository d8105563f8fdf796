apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: storefront
  namespace: shop
spec:
  podSelector:
    matchLabels: {app: storefront}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: edge}
          podSelector:
            matchExpressions: [{key: role, operator: NotIn, values: [canary]}]
        - ipBlock: {cidr: 10.8.0.0/16, except: [10.8.9.0/24]}
      ports: [{port: http, protocol: TCP}]
  egress:
    - to: [{podSelector: {matchLabels: {app: queue}}}]
      ports:
        - {port: 5672, endPort: 5680}
        - {port: 53, protocol: UDP}
