resources: [deployment.yaml]
replicas:
  - {name: web, count: 2}
configMapGenerator:
  - {name: env, literals: [level=info], options: {disableNameSuffixHash: true}}
