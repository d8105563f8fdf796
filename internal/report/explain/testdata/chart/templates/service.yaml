{{- if .Values.service }}
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: NodePort
{{- end }}
