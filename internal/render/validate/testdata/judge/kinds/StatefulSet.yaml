apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: queue
  namespace: shop
  labels: {app: queue}
spec:
  serviceName: queue
  replicas: 3
  podManagementPolicy: Parallel
  revisionHistoryLimit: 4
  minReadySeconds: 5
  ordinals: {start: 1}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {partition: 1}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
  selector:
    matchLabels: {app: queue}
  template:
    metadata:
      labels: {app: queue}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchExpressions: [{key: app, operator: In, values: [queue]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                namespaces: [shop]
                labelSelector: {matchLabels: {app: queue}}
      securityContext:
        supplementalGroups: [2000]
        sysctls: [{name: net.ipv4.tcp_keepalive_time, value: "120"}]
      containers:
        - name: broker
          image: registry.example.com/queue:3.13
          ports: [{name: amqp, containerPort: 5672}]
          env:
            - name: CLUSTER
              valueFrom: {configMapKeyRef: {name: queue, key: cluster}}
          resources:
            requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {memory: 1Gi}
          livenessProbe:
            exec: {command: [queuectl, ping]}
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /var/lib/queue}
            - {name: tls, mountPath: /etc/tls}
      volumes:
        - name: tls
          secret: {secretName: queue-tls, defaultMode: 256}
  volumeClaimTemplates:
    - metadata:
        name: data
        labels: {app: queue}
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: standard
        volumeMode: Filesystem
        resources:
          requests: {storage: 20Gi}
