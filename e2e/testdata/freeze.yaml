apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: blueprints}
spec:
  git: {url: "http://git.invalid/catalog.git"}
  proxySecretRef: {name: proxy}
  interval: 30s
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: fleet}
spec:
  git: {url: "http://git.invalid/sites.git"}
  proxySecretRef: {name: proxy}
  deployment: true
  interval: 5s
  approval:
    automatic: {initial: true, when: '!path.startsWith("clusters/")'}
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: upf, revision: v1}
  targets:
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
      template:
        downstream: {repo: fleet, packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/upf"'}
        injectors: [{nameExpr: target.name}]
        pipeline:
          mutators: [{image: set-annotations, configMapExprs: [{key: site, valueExpr: target.name}]}]
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: web}
spec:
  upstream: {repo: blueprints, package: web, revision: ^1}
  rollout:
    waves: [{count: 1}]
    autoRollback: true
  targets:
    - objectSelector:
        apiVersion: v1
        kind: ConfigMap
        matchExpressions: [{key: fleet, operator: In, values: [edge]}]
      template:
        downstream: {repo: fleet, packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/web"'}
        helm:
          values: {logLevel: warn}
          valuesExpr: '{"host": target.name + ".example.com"}'
        patches:
          - target: {kind: Service}
            patch: '[{"op": "add", "path": "/spec/type", "value": "LoadBalancer"}]'
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: company-upf}
spec:
  upstream: {repo: blueprints, package: upf, revision: v1}
  downstream: {repo: fleet, package: packages/upf}
  asBlueprint: {}
  packageContext: {data: {owner: core}, removeKeys: [draft]}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: overlay}
spec:
  upstream: {repo: blueprints, package: overlay}
  downstream: {repo: fleet, package: lab/overlay}
