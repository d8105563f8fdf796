apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    zone: none
spec:
  replicas: 1
