{{- if .Values.random }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: dice
data:
  roll: {{ randAlpha 20 }}
{{- end }}
