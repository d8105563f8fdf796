apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-linked
data:
  id: {{ .Values.id | quote }}
