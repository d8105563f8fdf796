apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  id: 
