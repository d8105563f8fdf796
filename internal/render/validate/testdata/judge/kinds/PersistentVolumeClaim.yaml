apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: spool
  namespace: shop
  labels: {app: mailer}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: standard
  volumeMode: Filesystem
  resources:
    requests: {storage: 10Gi}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: spool-seed}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: raw-disk, namespace: shop}
spec:
  accessModes: [ReadWriteMany, ReadOnlyMany]
  storageClassName: standard
  volumeMode: Block
  selector:
    matchLabels: {disk: nvme}
  resources:
    requests: {storage: 500Gi}
    limits: {storage: 1Ti}
