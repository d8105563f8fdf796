apiVersion: v1
data:
  id: site-00000
  mnc: "01"
  n3Address: 198.18.0.1/30
  region: region-00
  size: small
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:43Z"
  name: site-00000
  namespace: default
  uid: 428ef066-02e7-4a38-b2b0-92c1380286cd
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
  creationTimestamp: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:43Z"
  name: site-00001
  namespace: default
  uid: f6b40a50-6048-407c-8f22-f23a855f62a2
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
  creationTimestamp: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:43Z"
  name: site-00002
  namespace: default
  uid: 5330a3c4-b5ee-4564-b67c-3f2fa7abd547
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  creationTimestamp: "2026-12-25T19:29:43Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:git:
          f:url: {}
        f:proxySecretRef:
          f:name: {}
    manager: testbed
    operation: Apply
    time: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:55Z"
  name: blueprints
  namespace: default
  uid: 4c5f327a-157a-4a18-a00d-3cc915a92a69
spec:
  approval:
    required: 1
  git:
    branch: main
    url: http://git.invalid/catalog.git
  interval: 1m
  proxySecretRef:
    name: proxy
status:
  catalog:
    count: 3
    digest: sha256:00c1241daf39b19cdb3247b99224da0f7e31fdf21e8ff92b9f07ac0943d850fc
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
  commit: 9b45a1f0a13b03aff9094f438bb45e1956cfe630
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:45Z"
    message: branch main is at 9b45a1f0a13b
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Ready
  endpoint:
    address: 127.0.0.1:45413
    token: 6489978a474e09dd2813507c3e44d11d
  observedGeneration: 1
  tags:
  - commit: 66c06b7b67e285043259a4e38dd7a4777593de66
    name: upf/v1
  - commit: 33168945a92f7c9212307be190ebeb77c7e8ece2
    name: web/v1
  - commit: 315df5dcdafa57750c586693082d7bb8ddce23b8
    name: upf/v2
  - commit: 04e313af1efab3313975c7bb01df26a40537540c
    name: upf/v3
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  creationTimestamp: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:55Z"
  name: fleet
  namespace: default
  uid: 2e915db0-f481-4cf1-8748-c841d8c3db50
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
  commit: b22d599d4d737a0a12c55fe66e6f5fe85e424603
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:44Z"
    message: branch main is at b22d599d4d73
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Ready
  endpoint:
    address: 127.0.0.1:45413
    token: 6489978a474e09dd2813507c3e44d11d
  ledger:
    digest: sha256:3f12ae8d2acc9ebe6fe3194cd09dfb4d0c35cc74bc728ca88fc89d9562c026f9
    folders: 8
    ownerless: 0
  observedGeneration: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  creationTimestamp: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:43Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:46Z"
  name: company-upf
  namespace: default
  uid: b0e49104-5d65-4ea3-bcf2-435be6546fe5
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
  - lastTransitionTime: "2026-12-25T19:29:46Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: a639ae13829d
    change: 27a86d6008f12c79
    digest: sha256:f4f6ff4219801e94c36cc42192fcdc02aa191959756b3a7e98902c9ada902713
    repo: fleet
    sequence: 1
  history:
  - blueprint: a639ae13829d
    commit: 26b4ab8535d2a5fbbbe789c589133da862a7b74d
    plans:
    - f4f6ff421980
    revision: v1
    time: "2026-12-25T19:29:46.075191Z"
  observedGeneration: 1
  published:
    commit: 26b4ab8535d2a5fbbbe789c589133da862a7b74d
    digest: sha256:f4f6ff4219801e94c36cc42192fcdc02aa191959756b3a7e98902c9ada902713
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
  creationTimestamp: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:43Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:45Z"
  name: overlay
  namespace: default
  uid: 47db873c-f4ad-44fc-b4d9-32619574a621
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
  - lastTransitionTime: "2026-12-25T19:29:45Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 347f6fc8c06b
    change: 935ed6d83ea09bcb
    digest: sha256:b879ce4cf206bcac65f7fc1341b5df36ce3428530dcfe2bf343b18fc3f086acc
    repo: fleet
    sequence: 1
  history:
  - blueprint: 347f6fc8c06b
    commit: 150d40639f618346653e7d39e7a2b400b543a005
    plans:
    - b879ce4cf206
    revision: main
    time: "2026-12-25T19:29:45.887498Z"
  observedGeneration: 1
  published:
    commit: 150d40639f618346653e7d39e7a2b400b543a005
    digest: sha256:b879ce4cf206bcac65f7fc1341b5df36ce3428530dcfe2bf343b18fc3f086acc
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
    sluice.dev/applied: edeef640a1fb1096
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-00"}}'
    sluice.dev/target: site-00000
  creationTimestamp: "2026-12-25T19:29:45Z"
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
          k:{"uid":"d03a0455-bcb8-4b74-bd2f-f95879b1d55e"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:29:56Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:56Z"
  name: upf-site-00000
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: d03a0455-bcb8-4b74-bd2f-f95879b1d55e
  uid: b15b8979-7475-40a2-9b99-645e9a265bd2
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
  - lastTransitionTime: "2026-12-25T19:29:56Z"
    message: the draft to update clusters/region-00/site-00000/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:29:56Z"
    message: the draft to update clusters/region-00/site-00000/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  draft:
    blueprint: c9f0fc4c4cc1
    change: 27ba29dcdcf08263
    digest: sha256:64fcfc4d76cb421821aa36d97c3da4434cd1d9dce8344b057531a701d6b0dac7
    repo: fleet
    sequence: 3
  drift:
    author: Person <person@example.com>
    commit: b5fe3061d21167c6ffd168d44ef1a014ebffa039
    files: sha256:bb46d230f2e5d94269540b954b049033698d7020fcf1b9783b5a025e5a1a2180
    time: "2026-12-25T19:29:47Z"
  history:
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: c82d05c8566e3260f1ea65272ca7e9796d742cdf
    plans:
    - 5bbff79e3c7a
    revision: v2
    time: "2026-12-25T19:29:53.962546Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: 4bebec5ffe480bbc73aae70a9a26e97c555dc3a6
    plans:
    - 35b8a5d51d33
    revision: v1
    time: "2026-12-25T19:29:46.311380Z"
  observedGeneration: 3
  published:
    commit: c82d05c8566e3260f1ea65272ca7e9796d742cdf
    digest: sha256:f2118a099308279316d90d842177b5f20fe661987bef19b84f66fabdf3d4f724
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
    sluice.dev/applied: 9c7b627cbbcbe390
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-01"}}'
    sluice.dev/target: site-00001
  creationTimestamp: "2026-12-25T19:29:45Z"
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
          k:{"uid":"d03a0455-bcb8-4b74-bd2f-f95879b1d55e"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:29:56Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:56Z"
  name: upf-site-00001
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: d03a0455-bcb8-4b74-bd2f-f95879b1d55e
  uid: 169784e4-d9a3-4a11-b678-ddf6b67188c4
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
  - lastTransitionTime: "2026-12-25T19:29:56Z"
    message: the draft to update clusters/region-01/site-00001/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:29:56Z"
    message: the draft to update clusters/region-01/site-00001/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  draft:
    blueprint: c9f0fc4c4cc1
    change: 86d8b6ef84a2a89a
    digest: sha256:79c8497119c3b3edb47f93f8ab1ecde72f27d39289286ce6554847de46df1042
    repo: fleet
    sequence: 3
  history:
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: c82d05c8566e3260f1ea65272ca7e9796d742cdf
    plans:
    - 5bbff79e3c7a
    revision: v2
    time: "2026-12-25T19:29:53.962959Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: 4bebec5ffe480bbc73aae70a9a26e97c555dc3a6
    plans:
    - 35b8a5d51d33
    revision: v1
    time: "2026-12-25T19:29:46.312261Z"
  observedGeneration: 3
  published:
    commit: c82d05c8566e3260f1ea65272ca7e9796d742cdf
    digest: sha256:654b44563801210a65792d6f30cac6289d9a336716e23f96cb1f601d857a7fd7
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
    sluice.dev/applied: 501cdfc8c857e77b
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-02"}}'
    sluice.dev/target: site-00002
  creationTimestamp: "2026-12-25T19:29:45Z"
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
          k:{"uid":"d03a0455-bcb8-4b74-bd2f-f95879b1d55e"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:29:56Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:rollback: {}
    manager: kubectl-patch
    operation: Update
    time: "2026-12-25T19:29:54Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:56Z"
  name: upf-site-00002
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: d03a0455-bcb8-4b74-bd2f-f95879b1d55e
  uid: 1315b817-68f7-4cdf-9616-c5ed736c8ad6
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
  - lastTransitionTime: "2026-12-25T19:29:55Z"
    message: a rollback pins the folder to commit b5fe3061d211
    observedGeneration: 4
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: a639ae13829d
    change: 682acc6b3e23dc4b
    digest: sha256:78fb8d75ed00c6d4f7fe05e9eeab0c2d5309264a5877db894df512e526d5556d
    repo: fleet
    sequence: 3
  history:
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: b22d599d4d737a0a12c55fe66e6f5fe85e424603
    plans:
    - d64f489de850
    revision: v1
    rollback: true
    time: "2026-12-25T19:29:55.391401Z"
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: c82d05c8566e3260f1ea65272ca7e9796d742cdf
    plans:
    - 5bbff79e3c7a
    revision: v2
    time: "2026-12-25T19:29:53.963165Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: 4bebec5ffe480bbc73aae70a9a26e97c555dc3a6
    plans:
    - 35b8a5d51d33
    revision: v1
    time: "2026-12-25T19:29:46.312947Z"
  observedGeneration: 4
  published:
    commit: b22d599d4d737a0a12c55fe66e6f5fe85e424603
    digest: sha256:78fb8d75ed00c6d4f7fe05e9eeab0c2d5309264a5877db894df512e526d5556d
    fingerprint: sha256:0ccd276eb017465a5f0f8b2510e15bf60c8826fa332b154d4fe33092eeab0de5
    output: sha256:a04eabe81c34c1feceba1eaf58d7a654eb1b1b04586cdd1da5cad4e9acd74b61
    repo: fleet
    sequence: 3
  rollback:
    commit: b5fe3061d21167c6ffd168d44ef1a014ebffa039
    revision: v1
    to: Previous
  sequence: 3
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: 086b1cd47eb9a855
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-00"}}'
    sluice.dev/target: site-00000
  creationTimestamp: "2026-12-25T19:29:45Z"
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
          k:{"uid":"6a2d2480-9024-416c-97e7-d1b17963ff55"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:29:45Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:46Z"
  name: web-site-00000
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 6a2d2480-9024-416c-97e7-d1b17963ff55
  uid: f5df4c10-b227-4d94-81d1-23fcfb29ab8e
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
  - lastTransitionTime: "2026-12-25T19:29:46Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: 3d6926f9e19483d9
    digest: sha256:b1f4a3b87ec456e788a864180e81f71d1dc43e17499665b26c2c310f9edd573e
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: 6ee8398c91a947f8706196519d121bf94c66a71f
    plans:
    - ffd9d96ae391
    revision: v1
    time: "2026-12-25T19:29:46.986637Z"
  observedGeneration: 1
  published:
    commit: 6ee8398c91a947f8706196519d121bf94c66a71f
    digest: sha256:b1f4a3b87ec456e788a864180e81f71d1dc43e17499665b26c2c310f9edd573e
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
    sluice.dev/applied: 5157f63c987e5547
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-01"}}'
    sluice.dev/target: site-00001
  creationTimestamp: "2026-12-25T19:29:45Z"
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
          k:{"uid":"6a2d2480-9024-416c-97e7-d1b17963ff55"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:29:45Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:47Z"
  name: web-site-00001
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 6a2d2480-9024-416c-97e7-d1b17963ff55
  uid: 7de60eee-69eb-49ac-accf-942057b72e3d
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
  - lastTransitionTime: "2026-12-25T19:29:47Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: 1e20035a258dc2f0
    digest: sha256:e162f766d906fc971e6d5ec7a0f6541ffe5cb1a11113208a63a3b0ef8fa7e550
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: ed6e94906686b04bdfc38bc08de80d8da53b782c
    plans:
    - ffd9d96ae391
    revision: v1
    time: "2026-12-25T19:29:47.547165Z"
  observedGeneration: 1
  published:
    commit: ed6e94906686b04bdfc38bc08de80d8da53b782c
    digest: sha256:e162f766d906fc971e6d5ec7a0f6541ffe5cb1a11113208a63a3b0ef8fa7e550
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
    sluice.dev/applied: 6504ece98da709c6
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-02"}}'
    sluice.dev/target: site-00002
  creationTimestamp: "2026-12-25T19:29:45Z"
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
          k:{"uid":"6a2d2480-9024-416c-97e7-d1b17963ff55"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:29:45Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:29:47Z"
  name: web-site-00002
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 6a2d2480-9024-416c-97e7-d1b17963ff55
  uid: 22307712-04b8-4e8f-8f93-ecba18b97911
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
  - lastTransitionTime: "2026-12-25T19:29:47Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: d3aac89f3aff9cdd
    digest: sha256:b60245dc6ab19223ffedd1ccbb5efbe9f4294feb0663d1def4e6cea543244545
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: ed6e94906686b04bdfc38bc08de80d8da53b782c
    plans:
    - ffd9d96ae391
    revision: v1
    time: "2026-12-25T19:29:47.547699Z"
  observedGeneration: 1
  published:
    commit: ed6e94906686b04bdfc38bc08de80d8da53b782c
    digest: sha256:b60245dc6ab19223ffedd1ccbb5efbe9f4294feb0663d1def4e6cea543244545
    fingerprint: sha256:e95513e44146243ec938c6f1694a51927585da3137c37c35069e2c4f3725cc5c
    output: sha256:70bad8a2b278e66df110dd05a10128fc9286a0eef728e38dd6c1867a8ed986e3
    repo: fleet
    sequence: 1
  sequence: 1
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata:
  creationTimestamp: "2026-12-25T19:29:43Z"
  generation: 3
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:targets: {}
    manager: testbed
    operation: Apply
    time: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:55Z"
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
    time: "2026-12-25T19:29:56Z"
  name: upf
  namespace: default
  uid: d03a0455-bcb8-4b74-bd2f-f95879b1d55e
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
  - lastTransitionTime: "2026-12-25T19:29:55Z"
    message: 'approval is awaited for 2 of 3 targets; up to 2 approvers are required;
      Approval upf-b2b46324a6a9: 2 drafts: 1 of 2 approvers'
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:29:55Z"
    message: 'approval is awaited for 2 of 3 targets; up to 2 approvers are required;
      Approval upf-b2b46324a6a9: 2 drafts: 1 of 2 approvers'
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
    digest: sha256:84cb7d30a2e38020172da2fafce0d80ac64bb31ece9253df92f190eb994753f3
  upstreams:
  - package: upf
    revision: v3
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata:
  creationTimestamp: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:43Z"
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
    time: "2026-12-25T19:29:47Z"
  name: web
  namespace: default
  uid: 6a2d2480-9024-416c-97e7-d1b17963ff55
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
  - lastTransitionTime: "2026-12-25T19:29:47Z"
    message: Git holds 3 targets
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
    digest: sha256:ffd9d96ae391907b900978035207379b11c5567e7590fc5f05408f02d37dde87
  upstreams:
  - package: web
    range: ^1
    revision: v1
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-25T19:29:45Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"b0e49104-5d65-4ea3-bcf2-435be6546fe5"}: {}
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
    time: "2026-12-25T19:29:45Z"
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
    time: "2026-12-25T19:29:46Z"
  name: company-upf-auto-f4f6ff421980
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    kind: Hydration
    name: company-upf
    uid: b0e49104-5d65-4ea3-bcf2-435be6546fe5
  uid: acccc1ee-436e-4363-b58b-95a4e5beb5d6
spec:
  automatic: true
  decision: Approve
  digest: sha256:f4f6ff4219801e94c36cc42192fcdc02aa191959756b3a7e98902c9ada902713
  subject:
    kind: Hydration
    name: company-upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:46Z"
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
  creationTimestamp: "2026-12-25T19:29:45Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"47db873c-f4ad-44fc-b4d9-32619574a621"}: {}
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
    time: "2026-12-25T19:29:45Z"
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
    time: "2026-12-25T19:29:46Z"
  name: overlay-auto-b879ce4cf206
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    kind: Hydration
    name: overlay
    uid: 47db873c-f4ad-44fc-b4d9-32619574a621
  uid: ba439c2e-e4be-422c-9352-7899cf527bd1
spec:
  automatic: true
  decision: Approve
  digest: sha256:b879ce4cf206bcac65f7fc1341b5df36ce3428530dcfe2bf343b18fc3f086acc
  subject:
    kind: Hydration
    name: overlay
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:46Z"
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
  creationTimestamp: "2026-12-25T19:29:45Z"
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
    time: "2026-12-25T19:29:45Z"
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
    time: "2026-12-25T19:29:46Z"
  name: upf-03ad21d7dc49
  namespace: default
  uid: 32fd6cdb-5482-418a-a52f-5c99f7f053df
spec:
  approver: bob
  comment: The first rollout
  decision: Approve
  digest: sha256:35b8a5d51d33921832bc15863a9da323b51d3031fe5dfe018ffaafbd3536bb02
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:46Z"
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
  creationTimestamp: "2026-12-25T19:29:56Z"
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
    time: "2026-12-25T19:29:56Z"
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
    time: "2026-12-25T19:29:56Z"
  name: upf-b2b46324a6a9
  namespace: default
  uid: 378b5982-6b50-47be-9514-f83bd9067c11
spec:
  approver: alice
  decision: Approve
  digest: sha256:84cb7d30a2e38020172da2fafce0d80ac64bb31ece9253df92f190eb994753f3
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:56Z"
    message: '2 drafts: 1 of 2 approvers'
    observedGeneration: 1
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:29:56Z"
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
  creationTimestamp: "2026-12-25T19:29:54Z"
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
    time: "2026-12-25T19:29:54Z"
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
    time: "2026-12-25T19:29:55Z"
  name: upf-b7e7fa2fa4d5
  namespace: default
  uid: 24af3969-9673-4e21-920c-17d7c67ce0af
spec:
  approver: bob
  decision: Approve
  digest: sha256:d64f489de850ac03cccfe1b5bca3d5378d53e3e8c155661ea1533ffce0df67d5
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:55Z"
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
  creationTimestamp: "2026-12-25T19:29:53Z"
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
    time: "2026-12-25T19:29:53Z"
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
    time: "2026-12-25T19:29:54Z"
  name: upf-dbd038cf2f87
  namespace: default
  uid: 0e6e0bad-32d0-487d-8ae9-ce1c2ed8d051
spec:
  approver: bob
  decision: Approve
  digest: sha256:5bbff79e3c7a6c915358e79b02acd46caa439da9bbecdc054a72986ec5f2196e
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:54Z"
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
  creationTimestamp: "2026-12-25T19:29:46Z"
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
    time: "2026-12-25T19:29:46Z"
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
    time: "2026-12-25T19:29:47Z"
  name: web-af668e73603a
  namespace: default
  uid: 77fd9510-00bb-4ef0-957e-5b11ad048e74
spec:
  approver: bob
  comment: The first rollout
  decision: Approve
  digest: sha256:ffd9d96ae391907b900978035207379b11c5567e7590fc5f05408f02d37dde87
  subject:
    kind: PackageVariantSet
    name: web
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:29:47Z"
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
