apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: storefront
  namespace: shop
  annotations: {example.com/body-size: 8m}
spec:
  ingressClassName: edge
  defaultBackend:
    service: {name: not-found, port: {number: 8080}}
  tls:
    - hosts: [shop.example.com, "*.shop.example.com"]
      secretName: storefront-tls
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: storefront, port: {name: http}}
          - path: /api/health
            pathType: Exact
            backend:
              service: {name: api, port: {number: 80}}
    - host: "*.shop.example.com"
      http:
        paths:
          - path: /static
            pathType: ImplementationSpecific
            backend:
              resource: {apiGroup: storage.example.com, kind: Bucket, name: assets}
