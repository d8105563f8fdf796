apiVersion: data.example.com/v1
kind: Database
metadata:
  name: orders
  namespace: shop
  labels: {app.kubernetes.io/part-of: shop}
spec:
  engine: Postgres
  version: "16.4"
  replicas: 3
  paused: false
  cacheRatio: 0.25
  maxUnavailable: 34%
  comment: Holds the orders of the last two years.
  expires: "2031-01-01T00:00:00Z"
  storage: {gigabytes: 50, class: fast}
  backup: {every: 6h, target: "s3://backups/orders"}
  users:
    - {name: checkout, uid: 101, access: Write}
    - {name: reports, uid: 102}
  listeners:
    - {port: 5432}
    - {port: 8125, protocol: UDP}
  allowedNetworks: [10.8.0.0/16, 192.0.2.0/24]
  parameters: {max_connections: "200", wal_level: logical}
  tuning: {autovacuum: {workers: 4}}
  extra:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: orders-init}
    data: {locale: en_GB}
