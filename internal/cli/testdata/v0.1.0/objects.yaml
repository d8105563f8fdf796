# The folder fleet is what v0.1.0 wrote for these objects, and is never changed:
#   sluice plan -f objects.yaml --repo blueprints=COPY_OF_BLUEPRINTS --empty fleet --write DIR
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: blueprints}
spec: {git: {url: "https://git.example.com/blueprints.git"}}
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: fleet}
spec: {git: {url: "https://git.example.com/fleet.git"}, deployment: true}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site}
data: {zone: north}
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: computed}
spec:
  upstream: {repo: blueprints, package: plain, revision: main}
  targets:
    - list: [{name: a}]
      template:
        downstream: {repo: fleet, package: computed/app}
        helm: {valuesExpr: '{"id": 9007199254740993, "size": 10485760}'}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: written}
spec:
  upstream: {repo: blueprints, package: plain, revision: main}
  downstream: {repo: fleet, package: written/app}
  helm: {siteValues: {id: 9007199254740993}}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: inflated}
spec:
  upstream: {repo: blueprints, package: inflated, revision: main}
  downstream: {repo: fleet, package: inflated/app}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: linked}
spec:
  upstream: {repo: blueprints, package: linked, revision: main}
  downstream: {repo: fleet, package: linked/app}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: beside}
spec:
  upstream: {repo: blueprints, package: beside, revision: main}
  downstream: {repo: fleet, package: beside/app}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: merged}
spec:
  upstream: {repo: blueprints, package: point, revision: main}
  downstream: {repo: fleet, package: merged/app}
  injectors: [{name: site, merge: true}]
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: db}
spec:
  upstream: {repo: blueprints, package: db, revision: main}
  downstream: {repo: fleet, package: db/app}
