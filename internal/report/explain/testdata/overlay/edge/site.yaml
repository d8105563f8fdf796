apiVersion: v1
kind: ConfigMap
metadata:
  name: site
  annotations:
    config.kubernetes.io/local-config: "true"
    kpt.dev/config-injection: required
data:
  zone: a
