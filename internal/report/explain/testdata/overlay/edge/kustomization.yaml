resources: [../base, site.yaml]
namePrefix: edge-
patches:
  - path: more.yaml
configMapGenerator:
  - {name: env, behavior: merge, literals: [level=debug], options: {disableNameSuffixHash: true}}
replacements:
  - source: {kind: ConfigMap, name: site, fieldPath: data.zone}
    targets:
      - {select: {kind: Deployment}, fieldPaths: [metadata.labels.zone]}
