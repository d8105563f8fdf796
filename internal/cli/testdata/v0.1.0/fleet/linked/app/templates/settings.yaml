apiVersion: v1
kind: ConfigMap
metadata:
  name: app-linked
data:
  id: 
