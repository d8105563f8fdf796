apiVersion: v1
kind: ServiceAccount
metadata:
  name: hooks
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-5"
---
# Only Helm's leaving it alone on an upgrade keeps this password.
apiVersion: v1
kind: Secret
metadata:
  name: signing
  annotations:
    helm.sh/hook: pre-install
    helm.sh/hook-weight: "-5"
data:
  password: {{ randAlphaNum 24 | b64enc | quote }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: hook-succeeded
{{ include "shop.job" . }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: snapshot
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-weight: "-1"
{{ include "shop.job" . }}
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: seed-
  annotations:
    helm.sh/hook: post-install
{{ include "shop.job" . }}
