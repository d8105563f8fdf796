apiVersion: v1
data:
  id: site-00000
  mnc: "01"
  n3Address: 198.18.0.1/30
  region: region-00
  size: small
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
  name: site-00000
  namespace: default
  uid: ad340d21-6968-4d70-bae1-42315ec84388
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
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
  name: site-00001
  namespace: default
  uid: a297aadb-52db-4d52-9afe-1a57ac7bdf36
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
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
  name: site-00002
  namespace: default
  uid: ab3faa7f-fbf4-40bf-9694-b4e972c066cc
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:36Z"
  name: blueprints
  namespace: default
  uid: 91ea9b6c-cfef-43b3-a505-71a26ad80d51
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
    digest: sha256:36a74ab411c85a4a509cf3eb2ea6688df9e8734266ce9dbbdf7cc0d2968aeaf0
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
  commit: a82cc3cb6e5114d33d4cb71fac14205c8a47f5c9
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:27Z"
    message: branch main is at a82cc3cb6e51
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Ready
  endpoint:
    address: 127.0.0.1:34883
    token: 56b9dd351a0c4b1310e633bb9d1ae7fa
  observedGeneration: 1
  tags:
  - commit: ca3fc7890288f1cfb207edbcc618d79c301482cb
    name: upf/v1
  - commit: e665e17b7eb29fa50c1b7451ed7fa339934f18b2
    name: web/v1
  - commit: 7b9f48d16c6583b863a7d448e453ed74aca9c6a2
    name: upf/v2
  - commit: 9ce33234004e7c28817c4384b9225d279ba89970
    name: upf/v3
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata:
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:36Z"
  name: fleet
  namespace: default
  uid: 030d9207-47f4-47e6-b9e5-023647549223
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
  commit: c3eec7474399765a5ea1241716d996d28359643c
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:27Z"
    message: branch main is at c3eec7474399
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Ready
  endpoint:
    address: 127.0.0.1:34883
    token: 56b9dd351a0c4b1310e633bb9d1ae7fa
  ledger:
    digest: sha256:7b34a1f895e10186a7177dec9a4659fa6b7b64483a23f2c7dd636207b7dfa984
    folders: 8
    ownerless: 0
  observedGeneration: 1
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:27Z"
  name: company-upf
  namespace: default
  uid: b6e24acf-3282-4675-9f2b-98c519575d4d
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
  - lastTransitionTime: "2026-12-25T19:52:27Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: a639ae13829d
    change: 27a86d6008f12c79
    digest: sha256:d7a66c00981fcc46c3a5756f05cfe5510bd0d7e11033bd7a6884332629fc568b
    repo: fleet
    sequence: 1
  history:
  - blueprint: a639ae13829d
    commit: 0a7a2bdb39a8cde89b22b1d19fc2faa9f147058b
    plans:
    - d7a66c00981f
    revision: v1
    time: "2026-12-25T19:52:27.817455Z"
  observedGeneration: 1
  published:
    commit: 0a7a2bdb39a8cde89b22b1d19fc2faa9f147058b
    digest: sha256:d7a66c00981fcc46c3a5756f05cfe5510bd0d7e11033bd7a6884332629fc568b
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
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:27Z"
  name: overlay
  namespace: default
  uid: 3726c8dd-ef69-4faf-8313-f862d4f94d57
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
  - lastTransitionTime: "2026-12-25T19:52:27Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 347f6fc8c06b
    change: 935ed6d83ea09bcb
    digest: sha256:5421ee2ded9d11a499df7bfbcf1109fe91caa8c5c160b922da11788bf1ae1af1
    repo: fleet
    sequence: 1
  history:
  - blueprint: 347f6fc8c06b
    commit: 0a7a2bdb39a8cde89b22b1d19fc2faa9f147058b
    plans:
    - 5421ee2ded9d
    revision: main
    time: "2026-12-25T19:52:27.819196Z"
  observedGeneration: 1
  published:
    commit: 0a7a2bdb39a8cde89b22b1d19fc2faa9f147058b
    digest: sha256:5421ee2ded9d11a499df7bfbcf1109fe91caa8c5c160b922da11788bf1ae1af1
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
    sluice.dev/applied: 9ce8ff5e4be26119
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-00"}}'
    sluice.dev/target: site-00000
  creationTimestamp: "2026-12-25T19:52:27Z"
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
          k:{"uid":"c2586cbd-bce5-4eb4-914e-e2b4de2b48b0"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:52:36Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:37Z"
  name: upf-site-00000
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: c2586cbd-bce5-4eb4-914e-e2b4de2b48b0
  uid: e21c5481-0d20-40df-ab1c-44f950daf931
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
  - lastTransitionTime: "2026-12-25T19:52:37Z"
    message: the draft to update clusters/region-00/site-00000/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:52:37Z"
    message: the draft to update clusters/region-00/site-00000/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  draft:
    blueprint: c9f0fc4c4cc1
    change: 7dece5384ed1d1c9
    digest: sha256:5b6de0061a91eedfeace4be7e9faa885591681e7dfb89c7edf013b9190f6c57c
    repo: fleet
    sequence: 3
  drift:
    author: Person <person@example.com>
    commit: 9fb7d9f3a522844031eea0c87b61e20a4a3fd0b8
    files: sha256:bb46d230f2e5d94269540b954b049033698d7020fcf1b9783b5a025e5a1a2180
    time: "2026-12-25T19:52:29Z"
  history:
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: 5895dc712ff13877085ddc1f46009e1251f0f0e8
    plans:
    - 915e49546557
    revision: v2
    time: "2026-12-25T19:52:35.321655Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: 0a7a2bdb39a8cde89b22b1d19fc2faa9f147058b
    plans:
    - ffdb7afac297
    revision: v1
    time: "2026-12-25T19:52:27.818254Z"
  observedGeneration: 3
  published:
    commit: 5895dc712ff13877085ddc1f46009e1251f0f0e8
    digest: sha256:8559563c65398b359ace996653e512e678204aaaa9b3a721cdf3379d50cbd3bd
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
    sluice.dev/applied: 88a808a6f237fc4d
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-01"}}'
    sluice.dev/target: site-00001
  creationTimestamp: "2026-12-25T19:52:27Z"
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
          k:{"uid":"c2586cbd-bce5-4eb4-914e-e2b4de2b48b0"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:52:36Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:37Z"
  name: upf-site-00001
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: c2586cbd-bce5-4eb4-914e-e2b4de2b48b0
  uid: aa03a4aa-da01-4985-8be7-53d28a34063c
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
  - lastTransitionTime: "2026-12-25T19:52:37Z"
    message: the draft to update clusters/region-01/site-00001/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:52:37Z"
    message: the draft to update clusters/region-01/site-00001/upf awaits approval
    observedGeneration: 3
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  draft:
    blueprint: c9f0fc4c4cc1
    change: 182d08da492b611c
    digest: sha256:d2bbbb4f08f4291412837c9d628375442b3d456b5ba504bc401bc5eb9cd0905d
    repo: fleet
    sequence: 3
  history:
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: 5895dc712ff13877085ddc1f46009e1251f0f0e8
    plans:
    - 915e49546557
    revision: v2
    time: "2026-12-25T19:52:35.321751Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: 0a7a2bdb39a8cde89b22b1d19fc2faa9f147058b
    plans:
    - ffdb7afac297
    revision: v1
    time: "2026-12-25T19:52:27.819406Z"
  observedGeneration: 3
  published:
    commit: 5895dc712ff13877085ddc1f46009e1251f0f0e8
    digest: sha256:6fa05f247593da94e801b483df8091e29e1022fe630696efbc2691c44f5efea3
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
    sluice.dev/applied: 9f25603b207480d8
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-02"}}'
    sluice.dev/target: site-00002
  creationTimestamp: "2026-12-25T19:52:27Z"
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
          k:{"uid":"c2586cbd-bce5-4eb4-914e-e2b4de2b48b0"}: {}
      f:spec:
        f:downstream: {}
        f:injectors: {}
        f:pipeline: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:52:36Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:rollback: {}
    manager: kubectl-patch
    operation: Update
    time: "2026-12-25T19:52:35Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:37Z"
  name: upf-site-00002
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: upf
    uid: c2586cbd-bce5-4eb4-914e-e2b4de2b48b0
  uid: 0283176e-a14f-4010-a111-671b87efa07b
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
  - lastTransitionTime: "2026-12-25T19:52:36Z"
    message: a rollback pins the folder to commit 9fb7d9f3a522
    observedGeneration: 4
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: a639ae13829d
    change: 1c9fd5db539bb1c0
    digest: sha256:58d87f8f732d0fbf9e2ec52c9c9faaed275528fa5dc8f481d908ac2174a9701b
    repo: fleet
    sequence: 3
  history:
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: c3eec7474399765a5ea1241716d996d28359643c
    plans:
    - ef1fb2c946a5
    revision: v1
    rollback: true
    time: "2026-12-25T19:52:36.390611Z"
  - approvers:
    - bob
    blueprint: 2f21316a0461
    commit: 5895dc712ff13877085ddc1f46009e1251f0f0e8
    plans:
    - 915e49546557
    revision: v2
    time: "2026-12-25T19:52:35.322281Z"
  - approvers:
    - bob
    blueprint: a639ae13829d
    commit: 0a7a2bdb39a8cde89b22b1d19fc2faa9f147058b
    plans:
    - ffdb7afac297
    revision: v1
    time: "2026-12-25T19:52:27.820119Z"
  observedGeneration: 4
  published:
    commit: c3eec7474399765a5ea1241716d996d28359643c
    digest: sha256:58d87f8f732d0fbf9e2ec52c9c9faaed275528fa5dc8f481d908ac2174a9701b
    fingerprint: sha256:0ccd276eb017465a5f0f8b2510e15bf60c8826fa332b154d4fe33092eeab0de5
    output: sha256:a04eabe81c34c1feceba1eaf58d7a654eb1b1b04586cdd1da5cad4e9acd74b61
    repo: fleet
    sequence: 3
  rollback:
    commit: 9fb7d9f3a522844031eea0c87b61e20a4a3fd0b8
    revision: v1
    to: Previous
  sequence: 3
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  annotations:
    sluice.dev/applied: bff20b7ea2852d22
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-00"}}'
    sluice.dev/target: site-00000
  creationTimestamp: "2026-12-25T19:52:27Z"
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
          k:{"uid":"66bfddb1-4afc-48a5-9a04-98a1c00b59f0"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:52:27Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:28Z"
  name: web-site-00000
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 66bfddb1-4afc-48a5-9a04-98a1c00b59f0
  uid: dbb829a2-bdeb-4c66-969c-46b2f9d92dfe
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
  - lastTransitionTime: "2026-12-25T19:52:28Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: 3d6926f9e19483d9
    digest: sha256:cd97f6831ebaef9fcfda3a2df2491801d6fc488c889fe471186325fd583a30ff
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: 0a534e459221c9acf1a5ac4f48c445730d46f76e
    plans:
    - 81fc8ce526fe
    revision: v1
    time: "2026-12-25T19:52:28.487707Z"
  observedGeneration: 1
  published:
    commit: 0a534e459221c9acf1a5ac4f48c445730d46f76e
    digest: sha256:cd97f6831ebaef9fcfda3a2df2491801d6fc488c889fe471186325fd583a30ff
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
    sluice.dev/applied: acfe92567ff3dc23
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-01"}}'
    sluice.dev/target: site-00001
  creationTimestamp: "2026-12-25T19:52:27Z"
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
          k:{"uid":"66bfddb1-4afc-48a5-9a04-98a1c00b59f0"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:52:27Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:29Z"
  name: web-site-00001
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 66bfddb1-4afc-48a5-9a04-98a1c00b59f0
  uid: 135151c4-ac0d-48a5-9c7d-e7166bfd30f7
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
  - lastTransitionTime: "2026-12-25T19:52:29Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: 1e20035a258dc2f0
    digest: sha256:0b282eb629947976dab783b35b502534a0a93765b6f25ad53ac4a6253db70096
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: d63a343f6d6a079c44b32ba3e86b6e37aedc3d25
    plans:
    - 81fc8ce526fe
    revision: v1
    time: "2026-12-25T19:52:29.041153Z"
  observedGeneration: 1
  published:
    commit: d63a343f6d6a079c44b32ba3e86b6e37aedc3d25
    digest: sha256:0b282eb629947976dab783b35b502534a0a93765b6f25ad53ac4a6253db70096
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
    sluice.dev/applied: 9f5b8e34b5320565
    sluice.dev/range: ^1
    sluice.dev/site: '{"labels":{"fleet":"edge","region":"region-02"}}'
    sluice.dev/target: site-00002
  creationTimestamp: "2026-12-25T19:52:27Z"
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
          k:{"uid":"66bfddb1-4afc-48a5-9a04-98a1c00b59f0"}: {}
      f:spec:
        f:downstream: {}
        f:helm: {}
        f:patches: {}
        f:state: {}
        f:upstream: {}
    manager: sluice-packagevariantset
    operation: Apply
    time: "2026-12-25T19:52:27Z"
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status: {}
    manager: sluice
    operation: Update
    subresource: status
    time: "2026-12-25T19:52:29Z"
  name: web-site-00002
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    controller: true
    kind: PackageVariantSet
    name: web
    uid: 66bfddb1-4afc-48a5-9a04-98a1c00b59f0
  uid: 7e8d3d6a-84eb-4544-b19e-830b9218667b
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
  - lastTransitionTime: "2026-12-25T19:52:29Z"
    message: Git holds the output of the current inputs
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  draft:
    blueprint: 84773acfe8e8
    change: d3aac89f3aff9cdd
    digest: sha256:e22f76decc5912955490aa09c4658a512d7b240717cfdc1b8af0c2d81a571e26
    repo: fleet
    sequence: 1
  history:
  - approvers:
    - bob
    blueprint: 84773acfe8e8
    commit: d63a343f6d6a079c44b32ba3e86b6e37aedc3d25
    plans:
    - 81fc8ce526fe
    revision: v1
    time: "2026-12-25T19:52:29.041843Z"
  observedGeneration: 1
  published:
    commit: d63a343f6d6a079c44b32ba3e86b6e37aedc3d25
    digest: sha256:e22f76decc5912955490aa09c4658a512d7b240717cfdc1b8af0c2d81a571e26
    fingerprint: sha256:e95513e44146243ec938c6f1694a51927585da3137c37c35069e2c4f3725cc5c
    output: sha256:70bad8a2b278e66df110dd05a10128fc9286a0eef728e38dd6c1867a8ed986e3
    repo: fleet
    sequence: 1
  sequence: 1
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata:
  creationTimestamp: "2026-12-25T19:52:26Z"
  generation: 3
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:targets: {}
    manager: testbed
    operation: Apply
    time: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:36Z"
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
    time: "2026-12-25T19:52:37Z"
  name: upf
  namespace: default
  uid: c2586cbd-bce5-4eb4-914e-e2b4de2b48b0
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
  - lastTransitionTime: "2026-12-25T19:52:36Z"
    message: 'approval is awaited for 2 of 3 targets; up to 2 approvers are required;
      Approval upf-a8bb735a386c: 2 drafts: 1 of 2 approvers'
    observedGeneration: 3
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:52:36Z"
    message: 'approval is awaited for 2 of 3 targets; up to 2 approvers are required;
      Approval upf-a8bb735a386c: 2 drafts: 1 of 2 approvers'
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
    digest: sha256:b7f677c8403be9a04f42376e2a4fb7af66b7d868efd54fbfb2cc431cee18a8db
  upstreams:
  - package: upf
    revision: v3
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata:
  creationTimestamp: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:26Z"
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
    time: "2026-12-25T19:52:29Z"
  name: web
  namespace: default
  uid: 66bfddb1-4afc-48a5-9a04-98a1c00b59f0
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
  - lastTransitionTime: "2026-12-25T19:52:29Z"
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
    digest: sha256:81fc8ce526fe051461fda66ac0bd95cf6655ed9ccdf9a08b1f205460874f6523
  upstreams:
  - package: web
    range: ^1
    revision: v1
---
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata:
  creationTimestamp: "2026-12-25T19:52:27Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"b6e24acf-3282-4675-9f2b-98c519575d4d"}: {}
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
    time: "2026-12-25T19:52:27Z"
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
    time: "2026-12-25T19:52:27Z"
  name: company-upf-auto-d7a66c00981f
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    kind: Hydration
    name: company-upf
    uid: b6e24acf-3282-4675-9f2b-98c519575d4d
  uid: eafc0edb-3888-4442-87d7-d47ccd333ad3
spec:
  automatic: true
  decision: Approve
  digest: sha256:d7a66c00981fcc46c3a5756f05cfe5510bd0d7e11033bd7a6884332629fc568b
  subject:
    kind: Hydration
    name: company-upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:27Z"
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
  creationTimestamp: "2026-12-25T19:52:27Z"
  generation: 1
  managedFields:
  - apiVersion: sluice.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"3726c8dd-ef69-4faf-8313-f862d4f94d57"}: {}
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
    time: "2026-12-25T19:52:27Z"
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
    time: "2026-12-25T19:52:27Z"
  name: overlay-auto-5421ee2ded9d
  namespace: default
  ownerReferences:
  - apiVersion: sluice.dev/v1alpha1
    kind: Hydration
    name: overlay
    uid: 3726c8dd-ef69-4faf-8313-f862d4f94d57
  uid: 4a5d46d1-61da-4669-bfd2-cd8966be797e
spec:
  automatic: true
  decision: Approve
  digest: sha256:5421ee2ded9d11a499df7bfbcf1109fe91caa8c5c160b922da11788bf1ae1af1
  subject:
    kind: Hydration
    name: overlay
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:27Z"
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
  creationTimestamp: "2026-12-25T19:52:27Z"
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
    time: "2026-12-25T19:52:27Z"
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
    time: "2026-12-25T19:52:27Z"
  name: upf-58fe0bc4de9e
  namespace: default
  uid: f5e2aec0-19ba-4b58-ac8b-29be6fc100f7
spec:
  approver: bob
  comment: The first rollout
  decision: Approve
  digest: sha256:ffdb7afac29744b13a8bf3749a9eeff8aac6fed76d9b69a60257587097e62ba6
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:27Z"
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
  creationTimestamp: "2026-12-25T19:52:37Z"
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
    time: "2026-12-25T19:52:37Z"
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
    time: "2026-12-25T19:52:37Z"
  name: upf-a8bb735a386c
  namespace: default
  uid: f9a2c60f-d4d4-4109-95fa-a8feaa9c8e57
spec:
  approver: alice
  decision: Approve
  digest: sha256:b7f677c8403be9a04f42376e2a4fb7af66b7d868efd54fbfb2cc431cee18a8db
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:37Z"
    message: '2 drafts: 1 of 2 approvers'
    observedGeneration: 1
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:52:37Z"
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
  creationTimestamp: "2026-12-25T19:52:36Z"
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
    time: "2026-12-25T19:52:36Z"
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
    time: "2026-12-25T19:52:36Z"
  name: upf-b7ffa7912161
  namespace: default
  uid: cb9ab79a-0acd-48f8-be08-b360633b41c4
spec:
  approver: bob
  decision: Approve
  digest: sha256:ef1fb2c946a50184286b2e13abad4e53db46a0291f4fc2b2db6fb547a238ef70
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:36Z"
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
  creationTimestamp: "2026-12-25T19:52:34Z"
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
    time: "2026-12-25T19:52:34Z"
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
    time: "2026-12-25T19:52:35Z"
  name: upf-e257c04f6de8
  namespace: default
  uid: d445d417-7923-4a5f-88d1-c7367f37c203
spec:
  approver: bob
  decision: Approve
  digest: sha256:915e4954655772ae554239d41a1865fafe885d83c04ad2236287eca80703eb39
  subject:
    kind: PackageVariantSet
    name: upf
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:35Z"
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
  creationTimestamp: "2026-12-25T19:52:28Z"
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
    time: "2026-12-25T19:52:28Z"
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
    time: "2026-12-25T19:52:29Z"
  name: web-6d1617e35802
  namespace: default
  uid: e554819a-794d-40a7-a464-7e3b77bb99da
spec:
  approver: bob
  comment: The first rollout
  decision: Approve
  digest: sha256:81fc8ce526fe051461fda66ac0bd95cf6655ed9ccdf9a08b1f205460874f6523
  subject:
    kind: PackageVariantSet
    name: web
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:52:29Z"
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
