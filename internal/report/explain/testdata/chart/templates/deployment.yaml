apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.fullname | default .Release.Name }}
  labels:
    host: {{ .Values.host }}
spec:
  replicas: {{ .Values.replicas }}
  template:
    spec:
      containers:
        - name: {{ .Values.fullname | default .Release.Name }}
          image: {{ .Values.image.name }}:{{ .Values.image.tag }}
