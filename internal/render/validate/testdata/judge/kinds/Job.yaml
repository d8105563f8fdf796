apiVersion: batch/v1
kind: Job
metadata:
  name: reindex
  namespace: shop
  labels: {app: reindex}
spec:
  completions: 6
  parallelism: 2
  completionMode: Indexed
  backoffLimitPerIndex: 2
  maxFailedIndexes: 3
  activeDeadlineSeconds: 3600
  ttlSecondsAfterFinished: 86400
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {containerName: reindex, operator: In, values: [2, 42]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  successPolicy:
    rules: [{succeededIndexes: 0-3, succeededCount: 3}]
  template:
    metadata:
      labels: {app: reindex}
    spec:
      restartPolicy: Never
      initContainers:
        - name: proxy
          image: registry.example.com/proxy:1.8
          restartPolicy: Always
          startupProbe: {tcpSocket: {port: 5432}}
      containers:
        - name: reindex
          image: registry.example.com/shop/tools:2.4.1
          command: [reindex, --all]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          volumeMounts: [{name: scratch, mountPath: /scratch}]
      volumes:
        - name: scratch
          ephemeral:
            volumeClaimTemplate:
              spec:
                accessModes: [ReadWriteOnce]
                resources: {requests: {storage: 5Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec:
  backoffLimit: 4
  suspend: false
  template:
    spec:
      restartPolicy: OnFailure
      nodeSelector: {pool: batch}
      containers:
        - name: migrate
          image: registry.example.com/shop/tools:2.4.1
          envFrom: [{secretRef: {name: orders}}]
