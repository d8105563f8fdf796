apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  version: {{ .Values.version }}
{{- if .Values.archive }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: archive
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
