resources: [point.yaml]
