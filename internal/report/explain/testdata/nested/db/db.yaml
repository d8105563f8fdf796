apiVersion: v1
kind: ConfigMap
metadata:
  name: db
data:
  pool: "5" # kpt-set: ${pool}
---
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: first-password
