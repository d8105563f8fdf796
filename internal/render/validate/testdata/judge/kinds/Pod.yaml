apiVersion: v1
kind: Pod
metadata:
  name: toolbox
  namespace: shop
  labels: {app: toolbox}
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 7200
  hostname: toolbox
  subdomain: tools
  shareProcessNamespace: true
  enableServiceLinks: false
  os: {name: linux}
  dnsPolicy: None
  dnsConfig:
    nameservers: [192.0.2.53]
    searches: [shop.svc.cluster.local]
    options: [{name: ndots, value: "2"}]
  hostAliases: [{ip: 192.0.2.10, hostnames: [legacy.example.com]}]
  readinessGates: [{conditionType: example.com/registered}]
  tolerations: [{key: dedicated, operator: Equal, value: tools, effect: NoSchedule}]
  securityContext:
    runAsGroup: 3000
    appArmorProfile: {type: RuntimeDefault}
  containers:
    - name: shell
      image: registry.example.com/toolbox:12
      command: [sleep, infinity]
      stdin: true
      resources:
        requests: {cpu: 100m, memory: 64Mi}
        limits: {cpu: 200m, memory: 128Mi}
      securityContext:
        capabilities: {add: [NET_RAW]}
        seccompProfile: {type: Localhost, localhostProfile: profiles/toolbox.json}
      lifecycle:
        postStart: {exec: {command: [touch, /tmp/started]}}
      volumeMounts: [{name: about, mountPath: /etc/about}]
      volumeDevices: [{name: disk, devicePath: /dev/xvdb}]
    - name: exporter
      image: registry.example.com/exporter:1.2
      ports: [{containerPort: 9102, protocol: TCP}]
      readinessProbe: {httpGet: {path: /metrics, port: 9102}}
  volumes:
    - name: about
      downwardAPI:
        items:
          - path: cpu
            mode: 292
            resourceFieldRef: {containerName: shell, resource: requests.cpu, divisor: 1m}
    - name: disk
      persistentVolumeClaim: {claimName: raw-disk}
