apiVersion: v1
data:
  id: site-00000
  mnc: "01"
  n3Address: 198.18.0.1/30
  region: region-00
  size: small
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  labels:
    fleet: edge
    region: region-00
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:id: {}
        f:mnc: {}
        f:n3Address: {}
        f:region: {}
        f:size: {}
      f:metadata:
        f:labels:
          .: {}
          f:fleet: {}
          f:region: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-29T03:51:05Z"
  name: site-00000
  namespace: default
  uid: 0435373c-d4f6-422d-88fd-329a90acd0bb
---
apiVersion: v1
data:
  id: site-00001
  mnc: "02"
  n3Address: 198.18.0.5/30
  region: region-01
  size: medium
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  labels:
    fleet: edge
    region: region-01
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:id: {}
        f:mnc: {}
        f:n3Address: {}
        f:region: {}
        f:size: {}
      f:metadata:
        f:labels:
          .: {}
          f:fleet: {}
          f:region: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-29T03:51:05Z"
  name: site-00001
  namespace: default
  uid: 92c90cc8-61f9-4f7d-9ebe-1928c221e036
---
apiVersion: v1
data:
  id: site-00002
  mnc: "03"
  n3Address: 198.18.0.9/30
  region: region-02
  size: large
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  labels:
    fleet: edge
    region: region-02
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:id: {}
        f:mnc: {}
        f:n3Address: {}
        f:region: {}
        f:size: {}
      f:metadata:
        f:labels:
          .: {}
          f:fleet: {}
          f:region: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-29T03:51:05Z"
  name: site-00002
  namespace: default
  uid: a0c86a25-5b22-479a-a736-673265cf9201
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:git:
          f:url: {}
        f:interval: {}
        f:proxySecretRef:
          f:name: {}
    manager: testbed
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:catalog:
          .: {}
          f:count: {}
          f:digest: {}
          f:packages: {}
        f:commit: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:endpoint:
          .: {}
          f:address: {}
          f:token: {}
        f:observedGeneration: {}
        f:tags: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:15Z"
  name: blueprints
  namespace: default
  uid: 58db3c19-7901-4758-b949-db93b984474c
spec:
  approval:
    required: 1
  git:
    branch: main
    url: http://git.invalid/catalog.git
  interval: 30s
  proxySecretRef:
    name: proxy
status:
  catalog:
    count: 3
    digest: sha256:2e0d495dc07009a3570738acbbba892173e3087f0dd9ef3dc14071d199917709
    packages:
    - name: overlay
      versions:
      - v1
    - name: upf
      versions:
      - v3
      - v2
      - v1
    - name: web
      versions:
      - v1
  commit: c5a7a34d5748c677542f770f512b4eca85121af8
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:05Z"
    message: branch main is at c5a7a34d5748
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Ready
  endpoint:
    address: 127.0.0.1:35831
    token: a3dd9b26ffbae2461864f58e58ce73bd
  observedGeneration: 1
  tags:
  - commit: fc5f75e927363ab39f759c68d8ceda9fc001cd20
    name: upf/v1
  - commit: d2c3eb1de2e00f715c4bc6ddc6c48e6309ddb3f9
    name: web/v1
  - commit: aec3873350e59d68076f86bbbc4f5d70a711f470
    name: upf/v2
  - commit: 6368d6dca3a7bf66751bf6f471f015e1c7d06580
    name: upf/v3
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:approval:
          f:automatic:
            f:initial: {}
            f:when: {}
        f:deployment: {}
        f:git:
          f:url: {}
        f:interval: {}
        f:proxySecretRef:
          f:name: {}
    manager: testbed
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:catalog:
          .: {}
          f:count: {}
          f:digest: {}
          f:packages: {}
        f:commit: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:endpoint:
          .: {}
          f:address: {}
          f:token: {}
        f:ledger:
          .: {}
          f:digest: {}
          f:folders: {}
          f:ownerless: {}
        f:observedGeneration: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:15Z"
  name: fleet
  namespace: default
  uid: d8d7bdb8-c8e6-41b5-9af4-5ba72e3a8ccd
spec:
  approval:
    automatic:
      initial: true
      when: '!path.startsWith("clusters/")'
    required: 1
  deployment: true
  git:
    branch: main
    url: http://git.invalid/sites.git
  interval: 5s
  proxySecretRef:
    name: proxy
status:
  catalog:
    count: 1
    digest: sha256:bdb5988e113d98db90f360a730fe06e6848f7d969b8da0dbbd79abbf5cdca594
    packages:
    - name: packages/upf
      versions:
      - v1
  commit: 048925fb22f6565213dec21dc015eb01b72ce37e
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:05Z"
    message: branch main is at 048925fb22f6
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Ready
  endpoint:
    address: 127.0.0.1:35831
    token: a3dd9b26ffbae2461864f58e58ce73bd
  ledger:
    digest: sha256:20cab5f72fd0cf351d2dd349fd22ae893fc71307576714eb01d72158780c560b
    folders: 8
    ownerless: 0
  observedGeneration: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:asBlueprint: {}
        f:downstream: {}
        f:packageContext: {}
        f:upstream: {}
    manager: testbed
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:06Z"
  name: company-upf
  namespace: default
  uid: 3de54d4d-048d-4549-a090-6ce9af9d18a9
spec:
  asBlueprint: {}
  downstream:
    package: packages/upf
    repo: fleet
  packageContext:
    data:
      owner: core
    removeKeys:
    - draft
  state: Present
  upstream:
    package: upf
    repo: blueprints
    revision: v1
status:
  blueprint: sha256:a639ae13829db89343ceb09afbde334bb2dc66da37d9174ad7c6ce5b82c2cd2d
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:06Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: a639ae13829d
    change: 27a86d6008f12c79
    digest: sha256:e92b8ef435b1effdd6824638501342d8cb1208b10390902edda6136d4ed6c9ab
    repo: fleet
    sequence: 1
  history:
  - blueprint: a639ae13829d
    commit: 9cc627f4c1e115d17730cdafa0b9aba07f72b133
    plans:
    - e92b8ef435b1
    revision: v1
    time: "2026-12-29T03:51:06.123483Z"
  observedGeneration: 1
  published:
    commit: 9cc627f4c1e115d17730cdafa0b9aba07f72b133
    digest: sha256:e92b8ef435b1effdd6824638501342d8cb1208b10390902edda6136d4ed6c9ab
    fingerprint: sha256:4e82dd441e391a2ceb284b42b52ecb5ea2fc79be554457ce4e14ebb5e096a31e
    output: sha256:3188e624923fa0442fb53fd34ff5201fbab41c2d6eff264b3f76994991053918
    repo: fleet
    sequence: 1
    version: v1
  sequence: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:downstream: {}
        f:upstream: {}
    manager: testbed
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:06Z"
  name: overlay
  namespace: default
  uid: 88abeedd-e16d-475f-93ee-245dda717e89
spec:
  downstream:
    package: lab/overlay
    repo: fleet
  state: Present
  upstream:
    package: overlay
    repo: blueprints
status:
  blueprint: sha256:347f6fc8c06ba40b3ebb2b34fdecf765f12e52306605758af1fcea5c60b56f37
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:06Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 347f6fc8c06b
    change: 935ed6d83ea09bcb
    digest: sha256:6aed1a479004a1781f03e4c6b139d5445e64988c1b6720f40166426796f2afb6
    repo: fleet
    sequence: 1
  history:
  - blueprint: 347f6fc8c06b
    commit: 9cc627f4c1e115d17730cdafa0b9aba07f72b133
    plans:
    - 6aed1a479004
    revision: main
    time: "2026-12-29T03:51:06.124411Z"
  observedGeneration: 1
  published:
    commit: 9cc627f4c1e115d17730cdafa0b9aba07f72b133
    digest: sha256:6aed1a479004a1781f03e4c6b139d5445e64988c1b6720f40166426796f2afb6
    fingerprint: sha256:e8bb6b285aa7bf60f103528f2be9f55eeb3677b6d8cdd38b2bc1a85fbc39c9ac
    output: sha256:5ef2dc9a7cd0a9d2198168d536fb41b651584a07ac01010e5227d66b636ce3e6
    repo: fleet
    sequence: 1
  sequence: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: c54010781f6f947f
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-00"}}'
    sluice.dev/target: site-00000
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 3
  labels:
    sluice.dev/set: upf
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:sluice.dev/applied: {}
          f:sluice.dev/site: {}
          f:sluice.dev/target: {}
        f:labels:
          f:sluice.dev/set: {}
        f:ownerReferences:
          k:{"uid":"dbb1397f-9949-4174-9d0f-dfe1407a995a"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-29T03:51:15Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:15Z"
  name: upf-site-00000
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: dbb1397f-9949-4174-9d0f-dfe1407a995a
  uid: 1078a0d0-39fd-4d65-9785-aa634398bff0
spec:
  downstream:
    package: clusters/region-00/site-00000/upf
    repo: fleet
  injectors:
  - name: site-00000
  pipeline:
    mutators:
    - configMap:
        site: site-00000
      image: set-annotations
  state: Present
  upstream:
    package: upf
    repo: blueprints
    revision: v3
status:
  blueprint: sha256:c9f0fc4c4cc1ad9cd6ba69d3babfa0687be0706ab924dfd2a855dd841a08a8b0
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: the draft to update clusters/region-00/site-00000/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: the draft to update clusters/region-00/site-00000/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  draft:
    blueprint: c9f0fc4c4cc1
    change: b0cb739389f7f88f
    digest: sha256:faf8cfd1c6622cde3d90474cfd9955e324c5ff58c2f49b9bbb255d2e61246bde
    repo: fleet
    sequence: 3
  drift:
    author: Person <person@example.com>
    commit: 3f3635b29a2131ff3b093ffdf7c8cf3ca93547a5
    files: sha256:bb46d230f2e5d94269540b954b049033698d7020fcf1b9783b5a025e5a1a2180
    time: "2026-12-29T03:51:07Z"
  history:
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: 98006bb55144f2bcfaa7a7af7b920d80e729e261
    plans:
    - 721d7af5a30a
    revision: v2
    time: "2026-12-29T03:51:13.823041Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: d6e32c777c0f922213672da1938459ddcc979ed3
    plans:
    - 83661a53c7fa
    revision: v1
    time: "2026-12-29T03:51:06.407344Z"
  observedGeneration: 3
  published:
    commit: 98006bb55144f2bcfaa7a7af7b920d80e729e261
    digest: sha256:ac4b63f9eed01c82bc89df1121cc3ba0670ad8582d5732357f6271e3b2ce0d4a
    fingerprint: sha256:b6f765a001d51102004021ae490aa87554c707937bc03b5ff9637c46b1a97a4b
    output: sha256:bb46d230f2e5d94269540b954b049033698d7020fcf1b9783b5a025e5a1a2180
    render: sha256:98fab0878bf92115ca9dc8c610de76ff9ae13c7d8d1eb2e66f0be229fd0ce637
    repo: fleet
    sequence: 2
  sequence: 3
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: 06ebcc30d068138e
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-01"}}'
    sluice.dev/target: site-00001
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 3
  labels:
    sluice.dev/set: upf
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:sluice.dev/applied: {}
          f:sluice.dev/site: {}
          f:sluice.dev/target: {}
        f:labels:
          f:sluice.dev/set: {}
        f:ownerReferences:
          k:{"uid":"dbb1397f-9949-4174-9d0f-dfe1407a995a"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-29T03:51:15Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:15Z"
  name: upf-site-00001
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: dbb1397f-9949-4174-9d0f-dfe1407a995a
  uid: c794a5fe-51cb-46a5-9c2a-62133d947812
spec:
  downstream:
    package: clusters/region-01/site-00001/upf
    repo: fleet
  injectors:
  - name: site-00001
  pipeline:
    mutators:
    - configMap:
        site: site-00001
      image: set-annotations
  state: Present
  upstream:
    package: upf
    repo: blueprints
    revision: v3
status:
  blueprint: sha256:c9f0fc4c4cc1ad9cd6ba69d3babfa0687be0706ab924dfd2a855dd841a08a8b0
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: the draft to update clusters/region-01/site-00001/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: the draft to update clusters/region-01/site-00001/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  draft:
    blueprint: c9f0fc4c4cc1
    change: d06a68d30fb50f26
    digest: sha256:e0af6e323e827b64a3d752feaf653f2e41bda59c03bd35bbe97ad80a702fc52e
    repo: fleet
    sequence: 3
  history:
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: 98006bb55144f2bcfaa7a7af7b920d80e729e261
    plans:
    - 721d7af5a30a
    revision: v2
    time: "2026-12-29T03:51:13.823312Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: d6e32c777c0f922213672da1938459ddcc979ed3
    plans:
    - 83661a53c7fa
    revision: v1
    time: "2026-12-29T03:51:06.409003Z"
  observedGeneration: 3
  published:
    commit: 98006bb55144f2bcfaa7a7af7b920d80e729e261
    digest: sha256:8978180228fe7cb63b72d7e3c1d72fa91fb63934346d96d3f435c80661268d7b
    fingerprint: sha256:ea8b932ce8e4a3c35505f91dc4ae518a800f2cdd37ba1beb1da690f6843e3510
    output: sha256:006c68d7733f56b37177496faafd7c6abd7a1d387ca90ffdf4923b01b00bf7f4
    repo: fleet
    sequence: 2
  sequence: 3
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: 6ec433016eabd70f
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-02"}}'
    sluice.dev/target: site-00002
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 4
  labels:
    sluice.dev/set: upf
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:sluice.dev/applied: {}
          f:sluice.dev/site: {}
          f:sluice.dev/target: {}
        f:labels:
          f:sluice.dev/set: {}
        f:ownerReferences:
          k:{"uid":"dbb1397f-9949-4174-9d0f-dfe1407a995a"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-29T03:51:15Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:rollback: {}
    manager: kubectl-patch
    operation: Update
    time: "2026-12-29T03:51:14Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:15Z"
  name: upf-site-00002
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: dbb1397f-9949-4174-9d0f-dfe1407a995a
  uid: 947f720f-1ff4-4807-a73b-d0651adea3d4
spec:
  downstream:
    package: clusters/region-02/site-00002/upf
    repo: fleet
  injectors:
  - name: site-00002
  pipeline:
    mutators:
    - configMap:
        site: site-00002
      image: set-annotations
  rollback:
    to: Previous
  state: Present
  upstream:
    package: upf
    repo: blueprints
    revision: v3
status:
  blueprint: sha256:2f21316a0461ab14c1305695131044fc676158ef969f15174153fdb3756d4c95
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: a rollback pins the folder to commit 3f3635b29a21
    observedGeneration: 4
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: a639ae13829d
    change: 66987ae6360f6579
    digest: sha256:aae98d7ed1431878da4bcdeecc857e7f0e671dbf969928bc18e60073d5bf3373
    repo: fleet
    sequence: 3
  history:
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: 048925fb22f6565213dec21dc015eb01b72ce37e
    plans:
    - 99fd86ecf387
    revision: v1
    rollback: true
    time: "2026-12-29T03:51:15.028743Z"
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: 98006bb55144f2bcfaa7a7af7b920d80e729e261
    plans:
    - 721d7af5a30a
    revision: v2
    time: "2026-12-29T03:51:13.823804Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: d6e32c777c0f922213672da1938459ddcc979ed3
    plans:
    - 83661a53c7fa
    revision: v1
    time: "2026-12-29T03:51:06.409799Z"
  observedGeneration: 4
  published:
    commit: 048925fb22f6565213dec21dc015eb01b72ce37e
    digest: sha256:aae98d7ed1431878da4bcdeecc857e7f0e671dbf969928bc18e60073d5bf3373
    fingerprint: sha256:0ccd276eb017465a5f0f8b2510e15bf60c8826fa332b154d4fe33092eeab0de5
    output: sha256:a04eabe81c34c1feceba1eaf58d7a654eb1b1b04586cdd1da5cad4e9acd74b61
    repo: fleet
    sequence: 3
  rollback:
    commit: 3f3635b29a2131ff3b093ffdf7c8cf3ca93547a5
    revision: v1
    to: Previous
  sequence: 3
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: c3f899a3a7b19afe
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-00"}}'
    sluice.dev/target: site-00000
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  labels:
    sluice.dev/set: web
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:sluice.dev/applied: {}
          f:sluice.dev/range: {}
          f:sluice.dev/site: {}
          f:sluice.dev/target: {}
        f:labels:
          f:sluice.dev/set: {}
        f:ownerReferences:
          k:{"uid":"34d8efa8-e7b7-4247-ad3f-07516ecdeb42"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:07Z"
  name: web-site-00000
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 34d8efa8-e7b7-4247-ad3f-07516ecdeb42
  uid: 7bd2a18a-c798-4c29-90df-8bbd3333551b
spec:
  downstream:
    package: clusters/region-00/site-00000/web
    repo: fleet
  helm:
    siteValues:
      host: site-00000.example.com
    values:
      logLevel: warn
  patches:
  - patch: '[{"op": "add", "path": "/spec/type", "value": "LoadBalancer"}]'
    target:
      kind: Service
  state: Present
  upstream:
    package: web
    repo: blueprints
    revision: v1
status:
  blueprint: sha256:84773acfe8e856e3b5bc79edb8da0b595f190e789e48479aeb380c126dc9ce7b
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:07Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: 3d6926f9e19483d9
    digest: sha256:4720c4bed6e130dde98c31d0f57f820bcc16c43360721d0d205391236575f1ec
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: e909e325da5011ef38c50713bbe4416f62b222f1
    plans:
    - d65727034cd2
    revision: v1
    time: "2026-12-29T03:51:07.050143Z"
  observedGeneration: 1
  published:
    commit: e909e325da5011ef38c50713bbe4416f62b222f1
    digest: sha256:4720c4bed6e130dde98c31d0f57f820bcc16c43360721d0d205391236575f1ec
    fingerprint: sha256:264977bb667857b6ff1cc5ce9f681b665a00eb16176ff78fc9299a5fa551ce41
    output: sha256:9b8599823dfbb7ed817ed13af646082336f8cbfc258fa92134280157113992eb
    repo: fleet
    sequence: 1
  sequence: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: f13b458f533792e2
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-01"}}'
    sluice.dev/target: site-00001
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  labels:
    sluice.dev/set: web
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:sluice.dev/applied: {}
          f:sluice.dev/range: {}
          f:sluice.dev/site: {}
          f:sluice.dev/target: {}
        f:labels:
          f:sluice.dev/set: {}
        f:ownerReferences:
          k:{"uid":"34d8efa8-e7b7-4247-ad3f-07516ecdeb42"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:07Z"
  name: web-site-00001
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 34d8efa8-e7b7-4247-ad3f-07516ecdeb42
  uid: 6642ec23-b278-43c3-bbd0-0d3aa7069938
spec:
  downstream:
    package: clusters/region-01/site-00001/web
    repo: fleet
  helm:
    siteValues:
      host: site-00001.example.com
    values:
      logLevel: warn
  patches:
  - patch: '[{"op": "add", "path": "/spec/type", "value": "LoadBalancer"}]'
    target:
      kind: Service
  state: Present
  upstream:
    package: web
    repo: blueprints
    revision: v1
status:
  blueprint: sha256:84773acfe8e856e3b5bc79edb8da0b595f190e789e48479aeb380c126dc9ce7b
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:07Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: 1e20035a258dc2f0
    digest: sha256:91e25853b0faf43d3ba1d30275ccc74551790ddca48eb1713e62d0ddea6eaf72
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: 9d951fc5232ed2a4131abdccf29de5cde0a4e91f
    plans:
    - d65727034cd2
    revision: v1
    time: "2026-12-29T03:51:07.559297Z"
  observedGeneration: 1
  published:
    commit: 9d951fc5232ed2a4131abdccf29de5cde0a4e91f
    digest: sha256:91e25853b0faf43d3ba1d30275ccc74551790ddca48eb1713e62d0ddea6eaf72
    fingerprint: sha256:2e2eb923aa976ec3f4d42fb7c026e5a52665a2d8b7f14b709a1a8b5468daa1b4
    output: sha256:2756c30fb28959488602e6c38058b794d62130aefe1854c7cae779e37fe8108a
    repo: fleet
    sequence: 1
  sequence: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: 7602d43f44d0439d
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-02"}}'
    sluice.dev/target: site-00002
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  labels:
    sluice.dev/set: web
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:sluice.dev/applied: {}
          f:sluice.dev/range: {}
          f:sluice.dev/site: {}
          f:sluice.dev/target: {}
        f:labels:
          f:sluice.dev/set: {}
        f:ownerReferences:
          k:{"uid":"34d8efa8-e7b7-4247-ad3f-07516ecdeb42"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:07Z"
  name: web-site-00002
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 34d8efa8-e7b7-4247-ad3f-07516ecdeb42
  uid: fc3e07c0-e66b-4629-8b24-66b09fb106c6
spec:
  downstream:
    package: clusters/region-02/site-00002/web
    repo: fleet
  helm:
    siteValues:
      host: site-00002.example.com
    values:
      logLevel: warn
  patches:
  - patch: '[{"op": "add", "path": "/spec/type", "value": "LoadBalancer"}]'
    target:
      kind: Service
  state: Present
  upstream:
    package: web
    repo: blueprints
    revision: v1
status:
  blueprint: sha256:84773acfe8e856e3b5bc79edb8da0b595f190e789e48479aeb380c126dc9ce7b
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:07Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: d3aac89f3aff9cdd
    digest: sha256:a3f97e718452c77af1364cf8f550fa02bb0d188eac7937ac798bc7b7df8ef361
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: 9d951fc5232ed2a4131abdccf29de5cde0a4e91f
    plans:
    - d65727034cd2
    revision: v1
    time: "2026-12-29T03:51:07.560506Z"
  observedGeneration: 1
  published:
    commit: 9d951fc5232ed2a4131abdccf29de5cde0a4e91f
    digest: sha256:a3f97e718452c77af1364cf8f550fa02bb0d188eac7937ac798bc7b7df8ef361
    fingerprint: sha256:e95513e44146243ec938c6f1694a51927585da3137c37c35069e2c4f3725cc5c
    output: sha256:70bad8a2b278e66df110dd05a10128fc9286a0eef728e38dd6c1867a8ed986e3
    repo: fleet
    sequence: 1
  sequence: 1
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 3
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:targets: {}
    manager: testbed
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:approval:
          .: {}
          f:required: {}
        f:upstream: {}
    manager: kubectl-patch
    operation: Update
    time: "2026-12-29T03:51:15Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:applied: {}
          f:awaitingApproval: {}
          f:deletions: {}
          f:drifted: {}
          f:failed: {}
          f:healthy: {}
          f:lost: {}
          f:pending: {}
          f:pinned: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:suspended: {}
          f:targets: {}
          f:unhealthy: {}
        f:observedGeneration: {}
        f:plan:
          .: {}
          f:digest: {}
        f:upstreams: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:16Z"
  name: upf
  namespace: default
  uid: dbb1397f-9949-4174-9d0f-dfe1407a995a
spec:
  approval:
    required: 2
  targets:
  - objectSelector:
      apiVersion: v1
      kind: ConfigMap
      matchLabels:
        fleet: edge
    template:
      downstream:
        packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/upf"'
        repo: fleet
      injectors:
      - nameExpr: target.name
      pipeline:
        mutators:
        - configMapExprs:
          - key: site
            valueExpr: target.name
          image: set-annotations
  upstream:
    package: upf
    repo: blueprints
    revision: v3
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: 'approval is awaited for 2 of 3 sites; up to 2 approvers are required;
      Approval upf-3e89f4532eef: 2 drafts: 1 of 2 approvers'
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: 'approval is awaited for 2 of 3 sites; up to 2 approvers are required;
      Approval upf-3e89f4532eef: 2 drafts: 1 of 2 approvers'
    observedGeneration: 3
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  counts:
    applied: 0
    awaitingApproval: 2
    deletions: 0
    drifted: 1
    failed: 0
    healthy: 0
    lost: 0
    pending: 0
    pinned: 1
    published: 1
    released: 0
    scheduled: 0
    suspended: 0
    targets: 3
    unhealthy: 0
  observedGeneration: 3
  plan:
    digest: sha256:3d0106f76dfdc1332747adbb7a165ccee0e21b9f79cea7804c606eb6497f8d27
  upstreams:
  - package: upf
    revision: v3
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:rollout:
          f:autoRollback: {}
          f:waves: {}
        f:targets: {}
        f:upstream: {}
    manager: testbed
    operation: Apply
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:applied: {}
          f:awaitingApproval: {}
          f:deletions: {}
          f:drifted: {}
          f:failed: {}
          f:healthy: {}
          f:lost: {}
          f:pending: {}
          f:pinned: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:suspended: {}
          f:targets: {}
          f:unhealthy: {}
        f:observedGeneration: {}
        f:plan:
          .: {}
          f:digest: {}
        f:upstreams: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:07Z"
  name: web
  namespace: default
  uid: 34d8efa8-e7b7-4247-ad3f-07516ecdeb42
spec:
  rollout:
    autoRollback: true
    waves:
    - count: 1
  targets:
  - objectSelector:
      apiVersion: v1
      kind: ConfigMap
      matchExpressions:
      - key: fleet
        operator: In
        values:
        - edge
    template:
      downstream:
        packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/web"'
        repo: fleet
      helm:
        values:
          logLevel: warn
        valuesExpr: '{"host": target.name + ".example.com"}'
      patches:
      - patch: '[{"op": "add", "path": "/spec/type", "value": "LoadBalancer"}]'
        target:
          kind: Service
  upstream:
    package: web
    repo: blueprints
    revision: ^1
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:07Z"
    message: Git holds 3 sites
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  counts:
    applied: 0
    awaitingApproval: 0
    deletions: 0
    drifted: 0
    failed: 0
    healthy: 0
    lost: 0
    pending: 0
    pinned: 0
    published: 3
    released: 0
    scheduled: 0
    suspended: 0
    targets: 3
    unhealthy: 0
  observedGeneration: 1
  plan:
    digest: sha256:d65727034cd2d0d84dd408eb6c26db6b141f1c7e35a90ec48565e0439d5c00c3
  upstreams:
  - package: web
    range: ^1
    revision: v1
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"3de54d4d-048d-4549-a090-6ce9af9d18a9"}: {}
      f:spec:
        .: {}
        f:automatic: {}
        f:decision: {}
        f:digest: {}
        f:subject:
          .: {}
          f:kind: {}
          f:name: {}
    manager: sluice
    operation: Update
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:drafts: {}
          f:outdated: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:waiting: {}
        f:observedGeneration: {}
        f:spent: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:06Z"
  name: company-upf-auto-e92b8ef435b1
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    kind: Hydration
    name: company-upf
    uid: 3de54d4d-048d-4549-a090-6ce9af9d18a9
  uid: 7cea0e89-ce12-4130-ae20-2848c2cb2329
spec:
  automatic: true
  decision: Approve
  digest: sha256:e92b8ef435b1effdd6824638501342d8cb1208b10390902edda6136d4ed6c9ab
  subject:
    kind: Hydration
    name: company-upf
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:06Z"
    message: Git holds 1 of 1 draft
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  counts:
    drafts: 1
    outdated: 0
    published: 1
    released: 0
    scheduled: 0
    waiting: 0
  observedGeneration: 1
  spent: true
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-29T03:51:05Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"88abeedd-e16d-475f-93ee-245dda717e89"}: {}
      f:spec:
        .: {}
        f:automatic: {}
        f:decision: {}
        f:digest: {}
        f:subject:
          .: {}
          f:kind: {}
          f:name: {}
    manager: sluice
    operation: Update
    time: "2026-12-29T03:51:05Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:drafts: {}
          f:outdated: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:waiting: {}
        f:observedGeneration: {}
        f:spent: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:06Z"
  name: overlay-auto-6aed1a479004
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    kind: Hydration
    name: overlay
    uid: 88abeedd-e16d-475f-93ee-245dda717e89
  uid: 5ebe3285-9939-4f64-b563-10ccab363b99
spec:
  automatic: true
  decision: Approve
  digest: sha256:6aed1a479004a1781f03e4c6b139d5445e64988c1b6720f40166426796f2afb6
  subject:
    kind: Hydration
    name: overlay
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:06Z"
    message: Git holds 1 of 1 draft
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  counts:
    drafts: 1
    outdated: 0
    published: 1
    released: 0
    scheduled: 0
    waiting: 0
  observedGeneration: 1
  spent: true
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-29T03:51:15Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:approver: {}
        f:decision: {}
        f:digest: {}
        f:subject:
          .: {}
          f:kind: {}
          f:name: {}
    manager: sluice
    operation: Update
    time: "2026-12-29T03:51:15Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:drafts: {}
          f:outdated: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:waiting: {}
        f:observedGeneration: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:16Z"
  name: upf-3e89f4532eef
  namespace: default
  uid: 34336604-e174-4f13-a09f-2108e3cfb088
spec:
  approver: alice
  decision: Approve
  digest: sha256:3d0106f76dfdc1332747adbb7a165ccee0e21b9f79cea7804c606eb6497f8d27
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:16Z"
    message: '2 drafts: 1 of 2 approvers'
    observedGeneration: 1
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-29T03:51:16Z"
    message: '2 drafts: 1 of 2 approvers'
    observedGeneration: 1
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  counts:
    drafts: 3
    outdated: 0
    published: 1
    released: 0
    scheduled: 0
    waiting: 2
  observedGeneration: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-29T03:51:13Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:approver: {}
        f:decision: {}
        f:digest: {}
        f:subject:
          .: {}
          f:kind: {}
          f:name: {}
    manager: sluice
    operation: Update
    time: "2026-12-29T03:51:13Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:drafts: {}
          f:outdated: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:waiting: {}
        f:observedGeneration: {}
        f:spent: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:13Z"
  name: upf-6e708bf5d454
  namespace: default
  uid: e8c54530-a41b-4289-9416-708a049c1988
spec:
  approver: bob
  decision: Approve
  digest: sha256:721d7af5a30a22dcee2218cab500621b131da30bba72436eb5774979c878ea89
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:13Z"
    message: Git holds 3 of 3 drafts
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  counts:
    drafts: 3
    outdated: 0
    published: 3
    released: 0
    scheduled: 0
    waiting: 0
  observedGeneration: 1
  spent: true
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-29T03:51:06Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:approver: {}
        f:comment: {}
        f:decision: {}
        f:digest: {}
        f:subject:
          .: {}
          f:kind: {}
          f:name: {}
    manager: sluice
    operation: Update
    time: "2026-12-29T03:51:06Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:drafts: {}
          f:outdated: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:waiting: {}
        f:observedGeneration: {}
        f:spent: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:06Z"
  name: upf-8ab4fc63ef47
  namespace: default
  uid: bf7ddec1-9143-4a98-97ac-9c0911611e61
spec:
  approver: bob
  comment: The first rollout
  decision: Approve
  digest: sha256:83661a53c7fa4c6ae2258b1d3a2c2dc848c73ae1df269f2322dd0e61069a01e8
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:06Z"
    message: Git holds 3 of 3 drafts
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  counts:
    drafts: 3
    outdated: 0
    published: 3
    released: 0
    scheduled: 0
    waiting: 0
  observedGeneration: 1
  spent: true
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-29T03:51:14Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:approver: {}
        f:decision: {}
        f:digest: {}
        f:subject:
          .: {}
          f:kind: {}
          f:name: {}
    manager: sluice
    operation: Update
    time: "2026-12-29T03:51:14Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:drafts: {}
          f:outdated: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:waiting: {}
        f:observedGeneration: {}
        f:spent: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:15Z"
  name: upf-a769a6909ed8
  namespace: default
  uid: 44f69ce1-f7f7-42b3-9049-5b0d85289319
spec:
  approver: bob
  decision: Approve
  digest: sha256:99fd86ecf387ab0ca1d35b5c9848d33d7731a9f1e7c0fdb057d577d0cdbd2096
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:15Z"
    message: Git holds 3 of 3 drafts
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  counts:
    drafts: 3
    outdated: 0
    published: 3
    released: 0
    scheduled: 0
    waiting: 0
  observedGeneration: 1
  spent: true
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-29T03:51:06Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:approver: {}
        f:comment: {}
        f:decision: {}
        f:digest: {}
        f:subject:
          .: {}
          f:kind: {}
          f:name: {}
    manager: sluice
    operation: Update
    time: "2026-12-29T03:51:06Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:counts:
          .: {}
          f:drafts: {}
          f:outdated: {}
          f:published: {}
          f:released: {}
          f:scheduled: {}
          f:waiting: {}
        f:observedGeneration: {}
        f:spent: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-29T03:51:07Z"
  name: web-f2515577a8f7
  namespace: default
  uid: b7ba94dc-a079-412c-aa80-7d82c8a4f519
spec:
  approver: bob
  comment: The first rollout
  decision: Approve
  digest: sha256:d65727034cd2d0d84dd408eb6c26db6b141f1c7e35a90ec48565e0439d5c00c3
  subject:
    kind: PackageVariantSet
    name: web
status:
  conditions:
  - lastTransitionTime: "2026-12-29T03:51:07Z"
    message: Git holds 3 of 3 drafts
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  counts:
    drafts: 3
    outdated: 0
    published: 3
    released: 0
    scheduled: 0
    waiting: 0
  observedGeneration: 1
  spent: true
