---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: hydrations.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: Hydration
    listKind: HydrationList
    plural: hydrations
    shortNames:
    - hyd
    singular: hydration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.upstream.package
      name: Blueprint
      type: string
    - jsonPath: .spec.upstream.revision
      name: Revision
      type: string
    - jsonPath: .spec.downstream.repo
      name: Repo
      type: string
    - jsonPath: .spec.downstream.package
      name: Path
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.health.state
      name: Health
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Hydration is one folder of final manifests, rendered from a blueprint.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HydrationSpec says what one folder should hold.
            properties:
              adoptionPolicy:
                description: |-
                  adoptionPolicy is adoptNone (the default), which holds when the path has
                  someone else's files, or adoptExisting, which drafts their replacement.
                enum:
                - adoptNone
                - adoptExisting
                type: string
              approval:
                description: approval raises the number of approvers for this folder.
                properties:
                  groups:
                    description: groups narrows the approvers further, to members
                      of any of these.
                    items:
                      maxLength: 512
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  required:
                    description: |-
                      required is the least number of distinct approvers. The Repository's
                      number holds where it is higher.
                    format: int32
                    maximum: 16
                    minimum: 0
                    type: integer
                type: object
              asBlueprint:
                description: |-
                  asBlueprint publishes a whole package for others to use, with its Kptfile and
                  function configs, instead of deployable objects. Each publication is tagged
                  <package>/v<N>.
                properties:
                  deleteVersions:
                    description: |-
                      deleteVersions drafts the deletion of these tags, which takes allowDeletions.
                      It holds while a set or Hydration uses one of them.
                    items:
                      maxLength: 16
                      pattern: ^v[0-9]+$
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: set
                  replaceEdits:
                    description: |-
                      replaceEdits is a status.drift.files. While the folder is that, the upstream
                      replaces its edits instead of being merged with them.
                    maxLength: 71
                    type: string
                type: object
              deletionPolicy:
                description: |-
                  deletionPolicy is delete (the default), which drafts the removal of a
                  folder that is no longer wanted, or orphan, which drafts the removal of
                  its lock alone.
                enum:
                - delete
                - orphan
                type: string
              downstream:
                description: |-
                  downstream is the folder to publish. Changing it drafts a move, which
                  takes an Approval with allowDeletions.
                properties:
                  package:
                    description: package is the folder below the Repository's directory.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  repo:
                    description: 'repo is the name of a Repository with `deployment:
                      true`.'
                    maxLength: 253
                    minLength: 1
                    type: string
                  site:
                    description: |-
                      site is the folder that the package's cluster syncs: the package, a folder
                      above it, or "." for the Repository's directory. It defaults to the
                      package's parent. No two packages of a site can hold the same object.
                      Changing it changes nothing in Git.
                    maxLength: 1024
                    minLength: 1
                    type: string
                required:
                - package
                - repo
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: site must be the package, a folder above it, or "."
                  rule: '!has(self.site) || self.site == ''.'' || (self.__package__
                    + ''/'').startsWith(self.site + ''/'')'
              driftPolicy:
                description: |-
                  driftPolicy is keep (the default), which merges people's edits in Git with
                  each new render, or revert, which puts the approved bytes back.
                enum:
                - keep
                - revert
                type: string
              fleetRollback:
                description: fleetRollback is the set's pin. rollback takes precedence
                  over it.
                properties:
                  held:
                    description: held says why a new site is pinned, and not rendered
                      from the version that the others are pinned to.
                    maxLength: 1024
                    type: string
                  publication:
                    description: |-
                      publication says what Previous means for this site: the version that
                      status.history has under this commit.
                    maxLength: 64
                    type: string
                  rollout:
                    description: |-
                      rollout names the failed rollout, if the set rolled back by itself. The pin
                      is lifted when the set's upstream, its targets or the blueprint change.
                    maxLength: 16
                    type: string
                  to:
                    description: |-
                      to is Previous, LastHealthy, or the full hash of a commit of the downstream
                      Repository. The first two are resolved once, when the pin is first seen.
                    maxLength: 40
                    pattern: ^(Previous|LastHealthy|[0-9a-f]{40})$
                    type: string
                required:
                - to
                type: object
                x-kubernetes-map-type: atomic
              health:
                description: health says how to tell that the site has applied the
                  folder and is well.
                properties:
                  name:
                    description: |-
                      name is the object's. For a Webhook it is that of the Secret whose key
                      token authenticates the site's reports.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: |-
                      namespace is that of the Kustomization or Application, such as argocd. It
                      defaults to the Hydration's. Any other must be in the manager's --health-namespaces.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  rule:
                    description: rule reads the object of the source Object.
                    properties:
                      apiVersion:
                        description: apiVersion is the object's group and version.
                        maxLength: 317
                        minLength: 1
                        type: string
                      failed:
                        description: failed gives true if it is not. Where neither
                          does, it is still on its way.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      healthy:
                        description: healthy gives true if the site is well.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      kind:
                        description: kind must be on the manager's list of input kinds.
                        maxLength: 63
                        minLength: 1
                        type: string
                      revision:
                        description: |-
                          revision gives a string that ends in the hash of the commit applied, or in
                          the digest of the site's artifact.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    required:
                    - apiVersion
                    - healthy
                    - kind
                    - revision
                    type: object
                  source:
                    description: |-
                      source is Flux for a Kustomization, ArgoCD for an Application, Object for
                      any object, or Webhook for a cluster that the manager cannot see.
                    enum:
                    - Flux
                    - ArgoCD
                    - Object
                    - Webhook
                    type: string
                  timeout:
                    description: |-
                      timeout is how long a site may take to become healthy after a
                      publication. It defaults to 15m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration, such as 15m
                      rule: duration(self) > duration('0s')
                required:
                - name
                - source
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: rule goes with the source Object
                  rule: has(self.rule) == (self.source == 'Object')
                - message: namespace goes with the source Flux or ArgoCD
                  rule: '!has(self.__namespace__) || self.source in [''Flux'', ''ArgoCD'']'
              helm:
                description: helm says how to render a blueprint that is a Helm chart.
                properties:
                  allowRandom:
                    description: |-
                      allowRandom admits a chart whose output depends on chance or the clock, which a
                      Repository that encrypts Secrets does anyway. The output stands until an input changes.
                    type: boolean
                  apiVersions:
                    description: apiVersions are the APIs that the chart is told of,
                      beyond Kubernetes' own.
                    items:
                      maxLength: 381
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  createNamespace:
                    description: |-
                      createNamespace publishes the release's Namespace, unless the chart or another
                      package of the site has it. Clusters never prune it.
                    type: boolean
                  kubeVersion:
                    description: |-
                      kubeVersion is the version of Kubernetes that the chart is told of. It defaults to
                      the kubeVersion beside helm.
                    maxLength: 64
                    type: string
                  namespace:
                    description: namespace is the release's namespace. It defaults
                      to "default".
                    maxLength: 63
                    type: string
                  releaseName:
                    description: releaseName defaults to the last element of the downstream
                      package.
                    maxLength: 53
                    type: string
                  siteValues:
                    description: |-
                      siteValues are the last layer. A set computes them with valuesExpr. A
                      whole number in them reaches the chart as an integer, as with `helm --set`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  skipSchemaValidation:
                    description: skipSchemaValidation ignores the values.schema.json
                      of the chart and its subcharts.
                    type: boolean
                  values:
                    description: values are the first layer over the chart's own.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  valuesFrom:
                    description: valuesFrom are layers of values in ConfigMaps.
                    items:
                      description: ValuesReference names a layer of values in the
                        same namespace.
                      properties:
                        name:
                          description: name is the ConfigMap's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          description: optional skips the layer if the ConfigMap does
                            not exist, or lacks the key.
                          type: boolean
                        valuesKey:
                          description: valuesKey is the key that holds YAML. It defaults
                            to values.yaml.
                          maxLength: 253
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              images:
                description: images pins the output's images to digests.
                properties:
                  exclude:
                    description: exclude leaves the images that match one of these
                      as they are.
                    items:
                      maxLength: 512
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  follow:
                    description: |-
                      follow replaces an image's tag with the highest in a range. The first
                      entry that matches wins. A higher tag arrives as a draft.
                    items:
                      description: ImageRange makes images follow a range of versions.
                      properties:
                        name:
                          description: name is a pattern.
                          maxLength: 512
                          minLength: 1
                          type: string
                        range:
                          description: range is a semver range, such as 1.4.x or ">=1.4.2
                            <2".
                          maxLength: 128
                          minLength: 1
                          type: string
                      required:
                      - name
                      - range
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  include:
                    description: include pins only the images that match one of these.
                      The default is all.
                    items:
                      maxLength: 512
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  refresh:
                    description: |-
                      refresh is any text, such as a date. A new value resolves every tag again,
                      and drafts those that have moved.
                    maxLength: 64
                    type: string
                type: object
              injectors:
                description: |-
                  injectors fill the blueprint's injection points. For each point, the
                  first injector that names an existing object of its kind wins, and those
                  with merge are laid over it.
                items:
                  description: |-
                    Injector names an object in the same namespace. Its spec, or a ConfigMap's
                    data, fills the blueprint's injection points of its apiVersion and kind.
                  properties:
                    group:
                      description: group is the API group of the points to fill.
                      maxLength: 253
                      type: string
                    kind:
                      description: kind is the kind of the points to fill.
                      maxLength: 63
                      type: string
                    merge:
                      description: |-
                        merge lays the object over what a point has from other injectors, instead
                        of competing with them. If all of them merge, the blueprint's own values are
                        the lowest layer. Maps are merged key by key, and later layers win.
                      type: boolean
                    name:
                      description: name is the object's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    required:
                      description: required holds the Hydration while the object does
                        not exist.
                      type: boolean
                    version:
                      description: version is the API version of the points to fill.
                      maxLength: 63
                      type: string
                    withStatus:
                      description: |-
                        withStatus injects the object's status too. The Hydration holds until
                        there is one that answers the object's spec and is not Ready=False.
                      type: boolean
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              kubeVersion:
                description: |-
                  kubeVersion is the version of Kubernetes that the site runs, such as 1.34. It decides
                  which APIs are removed or deprecated. It defaults to helm.kubeVersion, or else
                  to the newest version that Sluice knows.
                maxLength: 64
                pattern: ^v?1\.[1-9][0-9]([.+-].*)?$
                type: string
              packageContext:
                description: packageContext changes the blueprint's package context.
                properties:
                  data:
                    additionalProperties:
                      type: string
                    description: data is added to the package context.
                    maxProperties: 128
                    type: object
                  removeKeys:
                    description: removeKeys are taken out of the package context.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: the key name is set from the downstream package
                  rule: '!has(self.data) || !(''name'' in self.data)'
                - message: the key name cannot be removed
                  rule: '!has(self.removeKeys) || !(''name'' in self.removeKeys)'
              patches:
                description: patches apply after all mutators, in order.
                items:
                  description: Patch changes rendered objects, as an entry of Flux's
                    or kustomize's patches does.
                  properties:
                    patch:
                      description: |-
                        patch is YAML or JSON: a strategic-merge patch, or a list of RFC 6902
                        operations. A patch that matches no object is an error.
                      maxLength: 262144
                      minLength: 1
                      type: string
                    target:
                      description: target selects the objects. A strategic-merge patch
                        can name its own.
                      properties:
                        annotationSelector:
                          description: annotationSelector is the same for annotations.
                          maxLength: 4096
                          type: string
                        group:
                          description: group is the objects' API group.
                          maxLength: 512
                          type: string
                        kind:
                          description: kind is the objects' kind.
                          maxLength: 512
                          type: string
                        labelSelector:
                          description: labelSelector is a selector such as tier=data.
                          maxLength: 4096
                          type: string
                        name:
                          description: name is the objects' name.
                          maxLength: 512
                          type: string
                        namespace:
                          description: namespace is the objects' namespace.
                          maxLength: 512
                          type: string
                        version:
                          description: version is the objects' API version.
                          maxLength: 512
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              pipeline:
                description: pipeline holds functions that run before the blueprint's
                  own.
                properties:
                  mutators:
                    description: mutators change the objects, in order.
                    items:
                      description: Function is one KRM function, as in a Kptfile.
                      properties:
                        configMap:
                          additionalProperties:
                            type: string
                          description: configMap configures the function with keys
                            and values.
                          maxProperties: 128
                          type: object
                        configPath:
                          description: configPath is the file of the blueprint that
                            configures the function.
                          maxLength: 1024
                          type: string
                        exclude:
                          description: exclude hides the objects that match any of
                            them from the function.
                          items:
                            description: FunctionSelector matches the objects of a
                              package that have all the fields given.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: annotations must all be on the object.
                                maxProperties: 16
                                type: object
                              apiVersion:
                                description: apiVersion is the object's apiVersion.
                                maxLength: 317
                                type: string
                              kind:
                                description: kind is the object's kind.
                                maxLength: 63
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                description: labels must all be on the object.
                                maxProperties: 16
                                type: object
                              name:
                                description: name is the object's name.
                                maxLength: 253
                                type: string
                              namespace:
                                description: namespace is the object's namespace.
                                maxLength: 63
                                type: string
                            type: object
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        image:
                          description: image names the function, such as set-namespace.
                            No container is run.
                          maxLength: 512
                          minLength: 1
                          type: string
                        name:
                          description: name names the function in messages.
                          maxLength: 253
                          type: string
                        selectors:
                          description: selectors limit the function to the objects
                            that match any of them.
                          items:
                            description: FunctionSelector matches the objects of a
                              package that have all the fields given.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: annotations must all be on the object.
                                maxProperties: 16
                                type: object
                              apiVersion:
                                description: apiVersion is the object's apiVersion.
                                maxLength: 317
                                type: string
                              kind:
                                description: kind is the object's kind.
                                maxLength: 63
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                description: labels must all be on the object.
                                maxProperties: 16
                                type: object
                              name:
                                description: name is the object's name.
                                maxLength: 253
                                type: string
                              namespace:
                                description: namespace is the object's namespace.
                                maxLength: 63
                                type: string
                            type: object
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - image
                      type: object
                      x-kubernetes-validations:
                      - message: give configPath or configMap, not both
                        rule: '!(has(self.configPath) && has(self.configMap))'
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  validators:
                    description: validators check the objects after all mutators.
                    items:
                      description: Function is one KRM function, as in a Kptfile.
                      properties:
                        configMap:
                          additionalProperties:
                            type: string
                          description: configMap configures the function with keys
                            and values.
                          maxProperties: 128
                          type: object
                        configPath:
                          description: configPath is the file of the blueprint that
                            configures the function.
                          maxLength: 1024
                          type: string
                        exclude:
                          description: exclude hides the objects that match any of
                            them from the function.
                          items:
                            description: FunctionSelector matches the objects of a
                              package that have all the fields given.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: annotations must all be on the object.
                                maxProperties: 16
                                type: object
                              apiVersion:
                                description: apiVersion is the object's apiVersion.
                                maxLength: 317
                                type: string
                              kind:
                                description: kind is the object's kind.
                                maxLength: 63
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                description: labels must all be on the object.
                                maxProperties: 16
                                type: object
                              name:
                                description: name is the object's name.
                                maxLength: 253
                                type: string
                              namespace:
                                description: namespace is the object's namespace.
                                maxLength: 63
                                type: string
                            type: object
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        image:
                          description: image names the function, such as set-namespace.
                            No container is run.
                          maxLength: 512
                          minLength: 1
                          type: string
                        name:
                          description: name names the function in messages.
                          maxLength: 253
                          type: string
                        selectors:
                          description: selectors limit the function to the objects
                            that match any of them.
                          items:
                            description: FunctionSelector matches the objects of a
                              package that have all the fields given.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: annotations must all be on the object.
                                maxProperties: 16
                                type: object
                              apiVersion:
                                description: apiVersion is the object's apiVersion.
                                maxLength: 317
                                type: string
                              kind:
                                description: kind is the object's kind.
                                maxLength: 63
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                description: labels must all be on the object.
                                maxProperties: 16
                                type: object
                              name:
                                description: name is the object's name.
                                maxLength: 253
                                type: string
                              namespace:
                                description: namespace is the object's namespace.
                                maxLength: 63
                                type: string
                            type: object
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - image
                      type: object
                      x-kubernetes-validations:
                      - message: give configPath or configMap, not both
                        rule: '!(has(self.configPath) && has(self.configMap))'
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              resolutions:
                description: resolutions settle merge conflicts. No set ever writes
                  them.
                items:
                  description: |-
                    Resolution settles one conflict. It has no effect once any of its three values
                    has changed, or the merge is done.
                  properties:
                    from:
                      description: from is a short digest of the render that the merge
                        starts from.
                      maxLength: 16
                      type: string
                    id:
                      description: id is the same wherever this field has these three
                        values.
                      maxLength: 16
                      type: string
                    object:
                      description: object is the object, or the file if that holds
                        none.
                      maxLength: 512
                      type: string
                    take:
                      description: take is the side that wins.
                      enum:
                      - Upstream
                      - Local
                      type: string
                  required:
                  - from
                  - id
                  - object
                  - take
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              rollback:
                description: |-
                  rollback pins the folder to earlier bytes until it is removed. No set
                  ever writes it.
                properties:
                  to:
                    description: |-
                      to is Previous, LastHealthy, or the full hash of a commit of the downstream
                      Repository. The first two are resolved once, when the pin is first seen.
                    maxLength: 40
                    pattern: ^(Previous|LastHealthy|[0-9a-f]{40})$
                    type: string
                required:
                - to
                type: object
                x-kubernetes-map-type: atomic
              row:
                description: |-
                  row stands in for the ConfigMap of its name, in injectors and helm.valuesFrom.
                  A set takes it from its inventory.
                properties:
                  data:
                    additionalProperties:
                      type: string
                    description: data holds the cells by column.
                    maxProperties: 256
                    type: object
                  name:
                    description: name is the site's.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - data
                - name
                type: object
                x-kubernetes-map-type: atomic
              sitePatches:
                description: |-
                  sitePatches apply after patches. No set changes them. One that creates the Hydration
                  of a folder in Git gives it those that the folder's lock records.
                items:
                  description: Patch changes rendered objects, as an entry of Flux's
                    or kustomize's patches does.
                  properties:
                    patch:
                      description: |-
                        patch is YAML or JSON: a strategic-merge patch, or a list of RFC 6902
                        operations. A patch that matches no object is an error.
                      maxLength: 262144
                      minLength: 1
                      type: string
                    target:
                      description: target selects the objects. A strategic-merge patch
                        can name its own.
                      properties:
                        annotationSelector:
                          description: annotationSelector is the same for annotations.
                          maxLength: 4096
                          type: string
                        group:
                          description: group is the objects' API group.
                          maxLength: 512
                          type: string
                        kind:
                          description: kind is the objects' kind.
                          maxLength: 512
                          type: string
                        labelSelector:
                          description: labelSelector is a selector such as tier=data.
                          maxLength: 4096
                          type: string
                        name:
                          description: name is the objects' name.
                          maxLength: 512
                          type: string
                        namespace:
                          description: namespace is the objects' namespace.
                          maxLength: 512
                          type: string
                        version:
                          description: version is the objects' API version.
                          maxLength: 512
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              state:
                default: Present
                description: |-
                  state Absent drafts the folder's removal. Deleting the Hydration instead
                  leaves Git as it is.
                enum:
                - Present
                - Absent
                type: string
              suspend:
                description: suspend stops drafting, and keeps the draft from being
                  released.
                type: boolean
              upstream:
                description: upstream is the blueprint.
                properties:
                  configMap:
                    description: |-
                      configMap names a ConfigMap whose binaryData has the blueprint's files as
                      package.tar.gz. Only a Hydration can have it.
                    maxLength: 253
                    minLength: 1
                    type: string
                  package:
                    description: |-
                      package is the blueprint's folder below the Repository's directory, or
                      "." for that directory itself.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  repo:
                    description: repo is the name of the Repository that holds the
                      blueprint.
                    maxLength: 253
                    minLength: 1
                    type: string
                  revision:
                    description: |-
                      revision is tried as the tag <package>/<revision>, then as a tag, a
                      branch and a full commit hash. It defaults to the Repository's branch.
                      A branch is followed as it moves, and a range of versions, such as ^1.2
                      or 1.x, as tags are added. For a chart it is a version or a range, and
                      defaults to the highest stable version. A Flux source needs none.
                    maxLength: 255
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: give repo and package, or configMap alone
                  rule: 'has(self.configMap) ? !has(self.repo) && !has(self.__package__)
                    && !has(self.revision) : has(self.repo) && has(self.__package__)'
            required:
            - downstream
            - upstream
            type: object
          status:
            default:
              observedGeneration: -1
            description: HydrationStatus says what is drafted and what Git holds.
            properties:
              artifact:
                description: artifact says whether the site's tag has that, if the
                  Repository has artifacts.
                properties:
                  draft:
                    description: draft is a short digest of the last publication that
                      the tag was seen with.
                    maxLength: 12
                    type: string
                  files:
                    description: files is a short digest of its folder, with people's
                      edits. Both are absent after a removal.
                    maxLength: 12
                    type: string
                  formerReference:
                    description: |-
                      formerReference is the tag that had the package before it moved. That tag keeps to the
                      package's windows too, since moving it prunes the package from its cluster.
                    maxLength: 512
                    type: string
                  previous:
                    description: previous is what files was for the publication before.
                      Even approvedOnly lets a revert to that through.
                    maxLength: 12
                    type: string
                  reference:
                    description: reference is the site's repository and tag.
                    maxLength: 512
                    type: string
                  time:
                    description: time is when the tag was first seen with it. A soak
                      and a timeout begin then.
                    format: date-time
                    type: string
                  waitsFor:
                    description: waitsFor is present until the tag has moved, and
                      says what it waits for.
                    maxLength: 512
                    type: string
                required:
                - reference
                type: object
              blueprint:
                description: blueprint is the digest of the blueprint's files that
                  the status describes.
                maxLength: 71
                type: string
              conditions:
                description: |-
                  conditions are Ready, Reconciling or Stalled while one of them is true, and
                  Healthy where there is a health check.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              conflictedRender:
                description: |-
                  conflictedRender is the digest of the render that had those conflicts. It is used
                  until the inputs or the folder change, so a value that a chart draws can be resolved.
                maxLength: 71
                type: string
              conflicts:
                description: conflicts are the first 20 that hold the Hydration.
                items:
                  description: |-
                    Conflict is a field that the render and a person have changed in two ways.
                    Each value is shortened, and a Secret's is masked.
                  properties:
                    base:
                      description: base is what was rendered before.
                      maxLength: 512
                      type: string
                    field:
                      description: field is absent if the conflict is about the whole
                        object.
                      maxLength: 512
                      type: string
                    from:
                      description: from is a short digest of the render that the merge
                        starts from.
                      maxLength: 16
                      type: string
                    id:
                      description: id is the same wherever this field has these three
                        values.
                      maxLength: 16
                      type: string
                    local:
                      description: local is what Git holds.
                      maxLength: 512
                      type: string
                    object:
                      description: object is the object, or the file if that holds
                        none.
                      maxLength: 512
                      type: string
                    upstream:
                      description: upstream is what is rendered now.
                      maxLength: 512
                      type: string
                  required:
                  - base
                  - from
                  - id
                  - local
                  - object
                  - upstream
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              draft:
                description: |-
                  draft is the change that the current inputs ask for. It stays once it is
                  published, and is absent while the Hydration is stalled.
                properties:
                  blueprint:
                    description: |-
                      blueprint is the start of the digest that the draft was first rendered
                      from. A rollout tells by it which drafts would spread a failure.
                    maxLength: 12
                    type: string
                  brings:
                    description: |-
                      brings are short digests of the first inputs that the draft changes, besides the
                      blueprint. One that several sites get needs a canary that has it too.
                    items:
                      maxLength: 8
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  change:
                    description: |-
                      change is the same for two drafts that change the same bytes. A Reject
                      vetoes both.
                    maxLength: 16
                    type: string
                  covered:
                    description: |-
                      covered is true for a draft that restores bytes which an earlier Approval
                      has allowed. It takes no further approver, if it undoes an edit or the set's
                      failed rollout calls for it.
                    type: boolean
                  crds:
                    description: |-
                      crds is a short digest of the custom kinds that the draft's charts were told of,
                      if its set has dependsOn. The draft is rendered again when they change.
                    maxLength: 8
                    type: string
                  digest:
                    description: digest names the draft. An Approval of the Hydration
                      quotes it.
                    maxLength: 71
                    type: string
                  effect:
                    description: |-
                      effect is a digest of the draft without the record of its inputs. It stays the
                      same, and so do the Approvals, if a lost draft is rebuilt from later inputs.
                    maxLength: 32
                    type: string
                  from:
                    description: |-
                      from is a short digest of the blueprint and the inputs that the draft replaces. A
                      canary whose folder was edited proves a change only for drafts from the same.
                    maxLength: 8
                    type: string
                  needs:
                    description: |-
                      needs is set when automatic approval is not enough: Person takes a
                      person's Approval, and AllowDeletions takes one with allowDeletions.
                    enum:
                    - Person
                    - AllowDeletions
                    type: string
                  prunes:
                    description: |-
                      prunes is true for a draft that removes a workload, a volume or a custom
                      resource from its folder. It takes a person, unless the Repository's
                      approval.automatic.when matches it, or it is a covered automatic rollback.
                    type: boolean
                  repo:
                    description: repo is the Repository that the draft changes.
                    maxLength: 253
                    type: string
                  revision:
                    description: revision is that blueprint's.
                    maxLength: 255
                    type: string
                  sequence:
                    description: sequence is the draft's number.
                    format: int64
                    type: integer
                  time:
                    description: time is when the draft was made.
                    format: date-time
                    type: string
                  undone:
                    description: |-
                      undone names the commits by which people have reverted or deleted what
                      Sluice had published in the draft's folders. For a rewound branch it names
                      the tip that was dropped, and it is all zeros if the history was too long to
                      search. Such a draft is never approved automatically.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  warnings:
                    description: warnings say why a cluster may not take the draft,
                      or not be seen to. A review shows them.
                    items:
                      maxLength: 512
                      type: string
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - digest
                - repo
                - sequence
                type: object
              drift:
                description: drift is present while Git holds people's edits.
                properties:
                  author:
                    description: author is that commit's.
                    maxLength: 256
                    type: string
                  commit:
                    description: |-
                      commit is the last edit. It is absent if that is older than the last
                      publication and this Hydration.
                    maxLength: 64
                    type: string
                  files:
                    description: files is the digest of the folder's files as they
                      are.
                    maxLength: 71
                    type: string
                  time:
                    description: time is that commit's.
                    format: date-time
                    type: string
                type: object
              findings:
                description: |-
                  findings are the 20 gravest things that a cluster would object to: in the draft, or in
                  the published folder if that needs no change.
                items:
                  description: Finding is one thing that a cluster would object to.
                  properties:
                    check:
                      description: check is the name by which a waiver knows it.
                      enum:
                      - UnknownField
                      - WrongType
                      - InvalidValue
                      - ImmutableField
                      - UnservedAPI
                      - DeprecatedAPI
                      - Policy
                      - Unchecked
                      type: string
                    field:
                      description: field is a path within that object.
                      maxLength: 512
                      type: string
                    file:
                      description: file is where the field or its object stands in
                        the blueprint, with the line if that is known.
                      maxLength: 512
                      type: string
                    message:
                      description: message says what is wrong.
                      maxLength: 512
                      type: string
                    object:
                      description: object is the kind, the namespace and the name.
                        For an unchecked kind it is the kind alone.
                      maxLength: 512
                      type: string
                    outcome:
                      description: |-
                        outcome is Held if it holds the site, and Replaced if it takes allowDeletions. Waived,
                        Restored by a rollback and InGit say why it does neither. Warned never does.
                      enum:
                      - Held
                      - Replaced
                      - Waived
                      - Restored
                      - InGit
                      - Warned
                      type: string
                    policy:
                      description: policy names the ValidatingAdmissionPolicy.
                      maxLength: 512
                      type: string
                    waiver:
                      description: waiver is the reason that the Repository gives
                        for a Waived finding.
                      maxLength: 512
                      type: string
                  required:
                  - check
                  - message
                  - object
                  - outcome
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              formerRepos:
                description: |-
                  formerRepos are earlier downstream Repositories that still hold a folder
                  of this Hydration.
                items:
                  maxLength: 253
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              health:
                description: health is what the site has reported since.
                properties:
                  applied:
                    description: applied is true once the site has taken up such a
                      revision.
                    type: boolean
                  digest:
                    description: digest names that draft.
                    maxLength: 71
                    type: string
                  reportedAt:
                    description: |-
                      reportedAt is when a healthy site said so by webhook. During a rollout it
                      follows the site's reports, to five minutes, and takes the first after the soak.
                    format: date-time
                    type: string
                  since:
                    description: since is when state last changed.
                    format: date-time
                    type: string
                  state:
                    description: state is Pending until the site has reported on a
                      revision that holds it.
                    enum:
                    - Pending
                    - Healthy
                    - Unhealthy
                    - TimedOut
                    type: string
                  stuck:
                    description: |-
                      stuck is true if something keeps the site from applying the folder, or from
                      being seen, and will not pass by itself. The Healthy condition says what.
                      A site that was healthy before keeps that state.
                    type: boolean
                  subject:
                    description: |-
                      subject is a short digest of the folder's files and of the check. When it
                      changes, a healthy site has to report again.
                    maxLength: 16
                    type: string
                required:
                - digest
                - since
                - state
                type: object
              history:
                description: history is the last ten publications, the newest first.
                items:
                  description: Publication is one version that a folder has had.
                  properties:
                    approvers:
                      description: |-
                        approvers are the first 16 people who approved it. It is absent for an
                        automatic approval.
                      items:
                        maxLength: 512
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    blueprint:
                      description: blueprint is the start of the blueprint's digest.
                      maxLength: 12
                      type: string
                    comments:
                      description: comments are the first four different comments
                        of its Approvals.
                      items:
                        maxLength: 512
                        type: string
                      maxItems: 4
                      type: array
                      x-kubernetes-list-type: atomic
                    commit:
                      description: commit is the first in which Sluice saw it.
                      maxLength: 64
                      type: string
                    edited:
                      description: edited is a short digest of the folder, if people
                        have edited it since.
                      maxLength: 12
                      type: string
                    emergency:
                      description: emergency is true if it skipped waves and windows.
                      type: boolean
                    failed:
                      description: failed is true if the site has ever been unhealthy
                        with it, or timed out.
                      type: boolean
                    health:
                      description: health is how the site was last seen with it, if
                        anything checked.
                      enum:
                      - Pending
                      - Healthy
                      - Unhealthy
                      - TimedOut
                      type: string
                    outOfTurn:
                      description: |-
                        outOfTurn is true if its pull request was merged while Sluice did not allow that.
                        The rest of its rollout then takes a new Approval.
                      type: boolean
                    plans:
                      description: |-
                        plans are the starts of the digests that were approved. Sites that share
                        one were changed together.
                      items:
                        maxLength: 12
                        type: string
                      maxItems: 4
                      type: array
                      x-kubernetes-list-type: atomic
                    restorable:
                      description: restorable is true if its Approvals allow a failed
                        rollout to undo it.
                      type: boolean
                    revision:
                      description: revision is the blueprint's.
                      maxLength: 255
                      type: string
                    rollback:
                      description: rollback is true if it restored earlier bytes.
                      type: boolean
                    silent:
                      description: silent is true if the site has timed out, and is
                        not known to have taken it up.
                      type: boolean
                    time:
                      description: time is when it did.
                      format: date-time
                      type: string
                    undone:
                      description: |-
                        undone is true if those edits touch what it changed, or came while the site
                        was failing. The site's health then proves nothing about it.
                      type: boolean
                  required:
                  - commit
                  - time
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              images:
                description: images are the pins of the current inputs.
                properties:
                  fingerprint:
                    description: fingerprint is the digest of the inputs whose output
                      has these images.
                    maxLength: 71
                    type: string
                  pins:
                    description: |-
                      pins has each image once. One without a digest is a question to the
                      downstream Repository.
                    items:
                      description: ImagePin is an image and the digest that it stands
                        for.
                      properties:
                        digest:
                          description: digest is absent until the image is resolved.
                          maxLength: 71
                          type: string
                        name:
                          description: name is the image without its tag.
                          maxLength: 512
                          type: string
                        range:
                          description: range is set if the image follows one.
                          maxLength: 128
                          type: string
                        tag:
                          description: tag is the output's own, or the one that was
                            chosen from the range.
                          maxLength: 128
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  refresh:
                    description: refresh is the spec's value that the pins answer.
                    maxLength: 64
                    type: string
                required:
                - fingerprint
                type: object
              inputs:
                description: |-
                  inputs names the inputs that the status answers, besides the spec and the
                  blueprint.
                properties:
                  encryption:
                    description: encryption is a short digest of the folder's recipients,
                      if that Repository encrypts.
                    maxLength: 16
                    type: string
                  folder:
                    description: folder is a short digest of what Git holds at the
                      downstream path.
                    maxLength: 16
                    type: string
                  kinds:
                    description: kinds are those of the blueprint's injection points,
                      as APIVERSION/KIND.
                    items:
                      maxLength: 400
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  objects:
                    description: objects is a short digest of the objects that the
                      spec names.
                    maxLength: 16
                    type: string
                  plainSecrets:
                    description: plainSecrets is true if the downstream Repository
                      takes plain Secrets.
                    type: boolean
                  validation:
                    description: validation is a short digest of that Repository's
                      CRDs, policies and waivers, if it has any.
                    maxLength: 16
                    type: string
                type: object
              lastHandledReconcileAt:
                description: |-
                  lastHandledReconcileAt is the last value of the annotation
                  reconcile.fluxcd.io/requestedAt that was served.
                maxLength: 256
                type: string
              moreFindings:
                description: moreFindings is the number of those that findings has
                  no room for.
                format: int32
                type: integer
              observedAt:
                description: observedAt is when that generation was first seen.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  the status describes.
                format: int64
                type: integer
              observedVersion:
                description: observedVersion is the object's resourceVersion at that
                  time.
                maxLength: 64
                type: string
              overlaps:
                description: |-
                  overlaps are the other packages of the site that the draft waits for, or is
                  refused for, because of objects that both have. It lists the first ten.
                items:
                  description: Overlap is another package of a site that has or wants
                    some objects of a draft.
                  properties:
                    path:
                      description: path is that package's folder.
                      maxLength: 1024
                      type: string
                    type:
                      description: |-
                        type is Keeps if Git has the objects there, and Brings if that package's draft
                        adds them too: both refuse this draft. It is GivesUp if the objects move here,
                        and Takes if they move there: this draft then waits for that package's.
                      enum:
                      - Keeps
                      - Brings
                      - GivesUp
                      - Takes
                      type: string
                  required:
                  - path
                  - type
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              phase:
                description: phase is the Hydration's answer to its inputs.
                enum:
                - Drafting
                - Drafted
                - Published
                - Removed
                - Failed
                - Suspended
                type: string
              published:
                description: published is what this Hydration last wrote to Git, or
                  found there.
                properties:
                  commit:
                    description: commit is the first commit in which Sluice saw it.
                    maxLength: 64
                    type: string
                  digest:
                    description: digest names the draft.
                    maxLength: 71
                    type: string
                  fingerprint:
                    description: fingerprint is the digest of the last inputs known
                      to give that output.
                    maxLength: 71
                    type: string
                  matched:
                    description: |-
                      matched is what output was when a render came that needed no commit, and that
                      the lock therefore lacks.
                    maxLength: 71
                    type: string
                  output:
                    description: output is the digest of the folder's files, absent
                      after a removal.
                    maxLength: 71
                    type: string
                  render:
                    description: render is the digest of the files without people's
                      edits, if they have any.
                    maxLength: 71
                    type: string
                  repo:
                    description: repo is the Repository that holds it.
                    maxLength: 253
                    type: string
                  sequence:
                    description: sequence is the number of the last draft that reached
                      Git.
                    format: int64
                    type: integer
                  version:
                    description: version is the tag of a published blueprint, such
                      as v3.
                    maxLength: 16
                    type: string
                required:
                - digest
                - repo
                type: object
              refusedOutput:
                description: |-
                  refusedOutput is the digest of the files that the Hydration would draft, if
                  another package of its site did not have one of their objects. A draft that
                  gives up one of those objects waits for this Hydration.
                maxLength: 71
                type: string
              results:
                description: results are the ten gravest that functions gave in the
                  last render.
                items:
                  description: FunctionResult is one thing that a function found.
                  properties:
                    field:
                      description: field is a path within that object.
                      maxLength: 512
                      type: string
                    file:
                      description: file is where the object stands in the blueprint.
                      maxLength: 512
                      type: string
                    function:
                      description: function is the function's name, or else its image's.
                      maxLength: 512
                      type: string
                    message:
                      description: message is the function's own.
                      maxLength: 512
                      type: string
                    object:
                      description: object is what the result is about.
                      maxLength: 512
                      type: string
                    severity:
                      description: severity is error, which fails the render, warning
                        or info.
                      enum:
                      - error
                      - warning
                      - info
                      type: string
                  required:
                  - function
                  - message
                  - severity
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              rollback:
                description: rollback is the commit that the pin stands for.
                properties:
                  changedInputs:
                    description: changedInputs names those that are not.
                    maxLength: 512
                    type: string
                  commit:
                    description: commit holds the bytes to restore.
                    maxLength: 64
                    type: string
                  revision:
                    description: revision is the blueprint's in that commit, once
                      it has been read.
                    maxLength: 255
                    type: string
                  sameInputs:
                    description: |-
                      sameInputs is true under a set's rollback while the inputs that a new site could share with this one
                      are those of the restored version. The set renders a new site only if that holds for all others.
                    type: boolean
                  to:
                    description: to is what the pin says.
                    maxLength: 40
                    type: string
                required:
                - commit
                - to
                type: object
              sequence:
                description: |-
                  sequence is the highest number that a draft has had. Each new draft gets
                  a higher one, so an old Approval never covers it.
                format: int64
                type: integer
              superseded:
                description: |-
                  superseded are the last drafts that were replaced while they waited. One
                  of them may already have been on its way to Git.
                items:
                  maxLength: 71
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                description: warnings are the first ten from the last render.
                items:
                  maxLength: 512
                  type: string
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
