{{- /* The two ways in which charts keep a password: copy it, or render it only once. */}}
{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata:
  name: db
data:
  password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $old | quote }}
{{- if not (lookup "v1" "Secret" .Release.Namespace "db-root") }}
---
apiVersion: v1
kind: Secret
metadata:
  name: db-root
  annotations:
    helm.sh/resource-policy: keep
data:
  password: {{ randAlphaNum 24 | b64enc | quote }}
{{- end }}
