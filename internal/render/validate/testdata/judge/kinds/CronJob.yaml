apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-report
  namespace: shop
spec:
  schedule: 30 2 * * 1-5
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 1
  suspend: false
  jobTemplate:
    metadata:
      labels: {app: report}
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 1800
      template:
        metadata:
          annotations: {example.com/cost-centre: finance}
        spec:
          restartPolicy: OnFailure
          automountServiceAccountToken: false
          containers:
            - name: report
              image: registry.example.com/shop/tools:2.4.1
              imagePullPolicy: Always
              workingDir: /reports
              args: [report, --since, 24h]
              env: [{name: FORMAT, value: csv}]
              resources:
                requests: {memory: 128Mi}
                limits: {memory: 256Mi}
              volumeMounts:
                - {name: reports, mountPath: /reports}
                - {name: keys, mountPath: /keys}
          volumes:
            - name: reports
              nfs: {server: files.example.com, path: /exports/reports}
            - name: keys
              csi:
                driver: secrets.csi.example.com
                readOnly: true
                volumeAttributes: {class: reports}
