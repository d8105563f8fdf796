apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: shop
  labels: {app.kubernetes.io/name: storefront, app.kubernetes.io/version: 2.4.1}
  annotations: {example.com/owner: web team}
spec:
  replicas: 3
  revisionHistoryLimit: 5
  minReadySeconds: 10
  progressDeadlineSeconds: 300
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront, tier: web}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      serviceAccountName: storefront
      terminationGracePeriodSeconds: 45
      imagePullSecrets: [{name: registry}]
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: assets
          image: registry.example.com/shop/assets:2.4.1
          command: [cp, -r, /assets, /cache]
          volumeMounts: [{name: cache, mountPath: /cache}]
      containers:
        - name: web
          image: registry.example.com/shop/storefront:2.4.1
          imagePullPolicy: IfNotPresent
          args: [--listen, ":8080"]
          ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: metrics, containerPort: 9090}
          env:
            - {name: LOG_LEVEL, value: info}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: DB_PASSWORD
              valueFrom: {secretKeyRef: {name: orders, key: password}}
            - name: MEMORY_MB
              valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}
          envFrom: [{prefix: SHOP_, configMapRef: {name: storefront, optional: true}}]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 512Mi}
          readinessProbe:
            httpGet:
              path: /ready
              port: http
              scheme: HTTP
              httpHeaders: [{name: X-Probe, value: readiness}]
            periodSeconds: 5
            successThreshold: 2
          livenessProbe:
            tcpSocket: {port: 8080}
            initialDelaySeconds: 15
            successThreshold: 1
            failureThreshold: 3
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/shop/app.yaml, subPath: app.yaml, readOnly: true}
            - {name: cache, mountPath: /var/cache/shop}
      volumes:
        - name: config
          configMap:
            name: storefront
            defaultMode: 420
            items: [{key: app.yaml, path: app.yaml}]
        - name: cache
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: storefront}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer, namespace: shop}
spec:
  strategy: {type: Recreate}
  selector:
    matchExpressions: [{key: app, operator: In, values: [mailer]}]
  template:
    metadata:
      labels: {app: mailer}
    spec:
      restartPolicy: Always
      containers:
        - name: mailer
          image: registry.example.com/shop/mailer:1.0.3
          startupProbe: {grpc: {port: 9000}, failureThreshold: 30}
          volumeMounts: [{name: spool, mountPath: /var/spool}]
      volumes:
        - name: spool
          persistentVolumeClaim: {claimName: spool}
