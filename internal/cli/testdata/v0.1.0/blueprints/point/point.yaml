apiVersion: v1
kind: ConfigMap
metadata:
  name: point
  annotations: {kpt.dev/config-injection: optional}
data: {zone: none, mtu: "1400"}
