apiVersion: v1
kind: Secret
metadata:
  name: orders
  namespace: shop
  labels: {app: orders}
type: Opaque
data: {password: bm90LWEtcGFzc3dvcmQ=}
stringData: {username: checkout}
---
apiVersion: v1
kind: Secret
metadata: {name: storefront-tls, namespace: shop}
type: kubernetes.io/tls
immutable: true
data: {tls.crt: Y2VydGlmaWNhdGU=, tls.key: a2V5}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: shop}
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths": {"registry.example.com": {"username": "shop"}}}'
---
apiVersion: v1
kind: Secret
metadata:
  name: deployer-token
  namespace: shop
  annotations: {kubernetes.io/service-account.name: deployer}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: Secret
metadata: {name: proxy-login, namespace: shop}
type: kubernetes.io/basic-auth
stringData: {username: proxy}
