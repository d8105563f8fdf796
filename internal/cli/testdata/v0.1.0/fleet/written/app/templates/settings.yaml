apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  id: "9.007199254740992e+15"
