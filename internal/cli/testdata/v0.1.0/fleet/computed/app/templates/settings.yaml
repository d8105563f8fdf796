apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  id: "9007199254740993"
