apiVersion: v1
kind: Service
metadata:
  name: storefront
  namespace: shop
  annotations: {example.com/dns-name: shop.example.com}
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/edge
  loadBalancerSourceRanges: [198.51.100.0/24]
  allocateLoadBalancerNodePorts: true
  externalTrafficPolicy: Local
  externalIPs: [203.0.113.7]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  selector: {app: storefront}
  ports:
    - {name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: http}
    - {name: https, port: 443, targetPort: 8443, nodePort: 30043}
---
apiVersion: v1
kind: Service
metadata: {name: queue, namespace: shop}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: queue}
  ports: [{port: 5672}]
---
apiVersion: v1
kind: Service
metadata: {name: resolver, namespace: shop}
spec:
  type: ClusterIP
  clusterIP: 10.0.0.53
  ipFamilyPolicy: SingleStack
  ipFamilies: [IPv4]
  internalTrafficPolicy: Cluster
  trafficDistribution: PreferClose
  selector: {app: resolver}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata: {name: payments, namespace: shop}
spec:
  type: ExternalName
  externalName: payments.example.com
