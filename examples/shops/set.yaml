apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: web}
spec:
  upstream: {repo: blueprints, package: web, revision: v1}
  rollout: {waves: [{selector: {matchLabels: {ring: canary}}}, {percent: 25}], soak: 30m, maxSilent: 2%}
  targets:
    - file: {repo: inventory, path: shops.csv, labels: [ring, country]}
      template:
        downstream: {repo: fleet, under: clusters}
        health: {source: Flux}
        helm:
          namespace: shop
          values: {logLevel: warn}
          valuesExpr: '{"host": target.name + ".example.com", "currency": target.data.currency, "replicas": int(target.data.replicas)}'
