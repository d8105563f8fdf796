{{- if not .Values.dropData }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: default
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: migrate
  namespace: default
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
{{- end }}
