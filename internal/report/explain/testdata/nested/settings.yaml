apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    kpt.dev/config-injection: required
data:
  zone: a
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: old
data:
  a: b
