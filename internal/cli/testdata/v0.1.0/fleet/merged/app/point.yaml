apiVersion: v1
data:
  zone: north
kind: ConfigMap
metadata:
  annotations:
    kpt.dev/config-injection: optional
    kpt.dev/injected-resource: site
  name: point
