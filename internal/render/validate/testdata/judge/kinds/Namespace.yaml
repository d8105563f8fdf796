apiVersion: v1
kind: Namespace
metadata:
  name: warehouse
  labels:
    team: logistics
    pod-security.kubernetes.io/enforce: baseline
    pod-security.kubernetes.io/enforce-version: v1.34
    pod-security.kubernetes.io/warn: restricted
  annotations: {example.com/contact: logistics@example.com}
spec:
  finalizers: [kubernetes]
