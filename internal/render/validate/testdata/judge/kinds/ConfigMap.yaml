apiVersion: v1
kind: ConfigMap
metadata:
  name: storefront
  namespace: shop
  labels: {app: storefront}
  annotations: {example.com/reload: "true"}
data:
  CURRENCY: EUR
  PAGE_SIZE: "24"
  app.yaml: |
    listen: :8080
    cache: {ttl: 5m}
binaryData:
  favicon.ico: AAABAAEAEBA=
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tax-rates-2031, namespace: shop}
immutable: true
data: {de: "19", fr: "20"}
