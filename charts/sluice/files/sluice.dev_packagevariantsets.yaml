---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: packagevariantsets.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: PackageVariantSet
    listKind: PackageVariantSetList
    plural: packagevariantsets
    shortNames:
    - pvs
    singular: packagevariantset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.upstream.package
      name: Blueprint
      type: string
    - jsonPath: .spec.upstream.revision
      name: Revision
      type: string
    - jsonPath: .status.counts.targets
      name: Targets
      type: integer
    - jsonPath: .status.counts.awaitingApproval
      name: Awaiting
      type: integer
    - jsonPath: .status.counts.published
      name: Published
      type: integer
    - jsonPath: .status.counts.healthy
      name: Healthy
      type: integer
    - jsonPath: .status.counts.failed
      name: Failed
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    - jsonPath: .status.plan.digest
      name: Plan
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PackageVariantSet fans a blueprint out to a fleet, with one Hydration for
          each target.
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
            description: PackageVariantSetSpec says which targets want which variant
              of a blueprint.
            properties:
              approval:
                description: approval raises the number of approvers for the whole
                  set.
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
              dependsOn:
                description: |-
                  dependsOn names other sets of the namespace. At each site, an approved draft waits
                  until their packages there are published, and healthy if they are checked.
                  Removals go in the reverse order.
                items:
                  description: Dependency names a set whose package a site needs first.
                  properties:
                    name:
                      description: name is the set's.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              notify:
                description: |-
                  notify lists webhooks that hear when the set awaits approval, ends a wave,
                  stops or fails.
                items:
                  description: Notification is a webhook that hears of a set's progress.
                  properties:
                    format:
                      default: Generic
                      description: format is Generic JSON or Slack's.
                      enum:
                      - Generic
                      - Slack
                      type: string
                    secretRef:
                      description: |-
                        secretRef names a Secret with the key address and, to sign each message,
                        the key token.
                      properties:
                        name:
                          description: name is the Secret's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - secretRef
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              paused:
                description: |-
                  paused keeps each site on the version of the blueprint that Git holds for it. All
                  other changes are still drafted, and take a person's Approval made during the pause.
                type: boolean
              rollback:
                description: rollback pins sites to earlier bytes until it is removed.
                properties:
                  selector:
                    description: selector limits it to the sites with these labels.
                    properties:
                      matchExpressions:
                        description: matchExpressions must all hold.
                        items:
                          description: LabelRequirement is a condition on one label.
                          properties:
                            key:
                              description: key names the label.
                              maxLength: 317
                              type: string
                            operator:
                              description: operator is In, NotIn, Exists or DoesNotExist.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: values are what In and NotIn compare the
                                label with.
                              items:
                                maxLength: 63
                                type: string
                              maxItems: 16384
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: matchLabels must all be on the object.
                        maxProperties: 64
                        type: object
                    type: object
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
              rollout:
                description: |-
                  rollout orders the approved drafts into waves and windows. Without it
                  they go at once.
                properties:
                  autoRollback:
                    description: |-
                      autoRollback restores the waves in which sites have failed, once the
                      rollout stops. The plan says so, and its Approval covers that.
                    type: boolean
                  freezes:
                    description: freezes are periods in which no site changes.
                    items:
                      description: Freeze is one period in which nothing changes.
                      properties:
                        end:
                          description: end is the first moment after it.
                          format: date-time
                          type: string
                        reason:
                          description: reason is shown while the fleet waits.
                          maxLength: 256
                          type: string
                        start:
                          description: start is its first moment.
                          format: date-time
                          type: string
                      required:
                      - end
                      - start
                      type: object
                      x-kubernetes-validations:
                      - message: start must be before end
                        rule: self.start < self.end
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  maxFailures:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxFailures is how many sites, or what share of those that change, may fail
                      before the rollout stops. It defaults to 0.
                    maxLength: 4
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number or a percentage
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(100|[0-9]{1,2})%$'')'
                  maxSilent:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxSilent is how many sites, or what share of those that change, may be passed over
                      because they time out without having taken up the change. They prove nothing, and
                      further ones count as failures. It defaults to 0.
                    maxLength: 4
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number or a percentage
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(100|[0-9]{1,2})%$'')'
                  pairLabel:
                    description: |-
                      pairLabel names a label. Sites with one value of it never change together,
                      nor one while another is unhealthy.
                    maxLength: 317
                    type: string
                  soak:
                    description: |-
                      soak is how long a wave's sites must have been healthy before the next
                      wave opens. A site with no health check counts from its publication.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration, such as 10m
                      rule: duration(self) >= duration('0s')
                  timeZone:
                    description: timeZone is the IANA zone that windows are read in.
                      It defaults to UTC.
                    maxLength: 64
                    type: string
                  timeZoneExpr:
                    description: timeZoneExpr computes each site's timeZone.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  waves:
                    description: |-
                      waves take the sites that change, in the order of their names. A site is in
                      the first wave that takes it, and those left over form a last one. A selector
                      that matches no site of the set holds the waves after it.
                    items:
                      description: Wave takes the sites that match its selector, or
                        all, up to count or percent.
                      properties:
                        count:
                          description: count is the most sites that the wave takes.
                          format: int32
                          minimum: 1
                          type: integer
                        percent:
                          description: percent is count as a share of the sites that
                            change, rounded up.
                          format: int32
                          maximum: 100
                          minimum: 1
                          type: integer
                        selector:
                          description: 'selector matches a site''s labels: its target''s,
                            and over those its Hydration''s.'
                          properties:
                            matchExpressions:
                              description: matchExpressions must all hold.
                              items:
                                description: LabelRequirement is a condition on one
                                  label.
                                properties:
                                  key:
                                    description: key names the label.
                                    maxLength: 317
                                    type: string
                                  operator:
                                    description: operator is In, NotIn, Exists or
                                      DoesNotExist.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: values are what In and NotIn compare
                                      the label with.
                                    items:
                                      maxLength: 63
                                      type: string
                                    maxItems: 16384
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels must all be on the object.
                              maxProperties: 64
                              type: object
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: give a selector, a count or a percent
                        rule: has(self.selector) || has(self.count) || has(self.percent)
                      - message: give count or percent, not both
                        rule: '!(has(self.count) && has(self.percent))'
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  windows:
                    description: windows are when a site may change. Without any,
                      it always may.
                    items:
                      description: Window is a period that recurs in a site's own
                        time zone.
                      properties:
                        duration:
                          description: duration is how long it stays open.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration, such as 2h
                            rule: duration(self) > duration('0s')
                        schedule:
                          description: schedule is when it opens, as the five fields
                            of cron.
                          maxLength: 256
                          minLength: 1
                          type: string
                      required:
                      - duration
                      - schedule
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - message: give timeZone or timeZoneExpr, not both
                  rule: '!(has(self.timeZone) && has(self.timeZoneExpr))'
              suspend:
                description: |-
                  suspend leaves the Hydrations' specs as they are, and releases none of
                  their drafts.
                type: boolean
              targets:
                description: |-
                  targets select the sites. Each gets one Hydration. A site that is no
                  longer selected keeps its folder until a person approves the removal.
                items:
                  description: |-
                    Target selects sites in one of five ways, and says how to make each one's
                    Hydration.
                  properties:
                    file:
                      description: file reads the sites from an inventory in a Repository,
                        one from each row.
                      properties:
                        labels:
                          description: labels are the columns that become each target's
                            labels.
                          items:
                            maxLength: 253
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: set
                        path:
                          description: |-
                            path is the file below the Repository's directory. One that ends in .yaml, .yml
                            or .json holds a list of rows. Any other is read as CSV.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        repo:
                          description: repo is the name of a Repository of Git or
                            of a Flux source.
                          maxLength: 253
                          minLength: 1
                          type: string
                        revision:
                          description: |-
                            revision is a tag, a branch or a full commit hash. It defaults to the
                            Repository's branch. A branch is followed as it moves.
                          maxLength: 255
                          type: string
                      required:
                      - path
                      - repo
                      type: object
                    filter:
                      description: |-
                        filter keeps the sites for which it gives true. A site for which it fails
                        is held, not lost.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    list:
                      description: list names the sites in place.
                      items:
                        description: ListedTarget is a site that has no object of
                          its own.
                        properties:
                          labels:
                            additionalProperties:
                              type: string
                            description: labels are target.labels in expressions.
                            maxProperties: 64
                            type: object
                          name:
                            description: name names the site.
                            maxLength: 253
                            minLength: 1
                            type: string
                          values:
                            description: values are target.values in expressions.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - name
                        type: object
                      maxItems: 4096
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    objectSelector:
                      description: objectSelector selects objects in the set's namespace.
                      properties:
                        apiVersion:
                          description: apiVersion is the objects' group and version.
                          maxLength: 317
                          minLength: 1
                          type: string
                        kind:
                          description: kind must be on the manager's list of input
                            kinds.
                          maxLength: 63
                          minLength: 1
                          type: string
                        matchExpressions:
                          description: matchExpressions must all hold.
                          items:
                            description: LabelRequirement is a condition on one label.
                            properties:
                              key:
                                description: key names the label.
                                maxLength: 317
                                type: string
                              operator:
                                description: operator is In, NotIn, Exists or DoesNotExist.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                description: values are what In and NotIn compare
                                  the label with.
                                items:
                                  maxLength: 63
                                  type: string
                                maxItems: 16384
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: matchLabels must all be on the object.
                          maxProperties: 64
                          type: object
                        name:
                          description: name selects the objects of that name, in which
                            * and ? are wildcards.
                          maxLength: 253
                          type: string
                      required:
                      - apiVersion
                      - kind
                      type: object
                    repositories:
                      description: repositories names Repositories, and the packages
                        that each gets.
                      items:
                        description: RepositoryTarget is a Repository as a target.
                        properties:
                          name:
                            description: name is the Repository's name, in which *
                              and ? are wildcards.
                            maxLength: 253
                            minLength: 1
                            type: string
                          packageNames:
                            description: |-
                              packageNames gives the Repository one variant for each, with that default
                              folder. Without it there is one, named after the upstream package.
                            items:
                              maxLength: 1024
                              minLength: 1
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: set
                        required:
                        - name
                        type: object
                      maxItems: 4096
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    repositorySelector:
                      description: repositorySelector selects Repositories by label.
                      properties:
                        matchExpressions:
                          description: matchExpressions must all hold.
                          items:
                            description: LabelRequirement is a condition on one label.
                            properties:
                              key:
                                description: key names the label.
                                maxLength: 317
                                type: string
                              operator:
                                description: operator is In, NotIn, Exists or DoesNotExist.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                description: values are what In and NotIn compare
                                  the label with.
                                items:
                                  maxLength: 63
                                  type: string
                                maxItems: 16384
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: matchLabels must all be on the object.
                          maxProperties: 64
                          type: object
                      type: object
                    template:
                      description: template makes a Hydration from each selected site.
                      properties:
                        adoptionPolicy:
                          description: |-
                            adoptionPolicy is adoptNone (the default), which holds when the path has
                            someone else's files, or adoptExisting, which drafts their replacement.
                          enum:
                          - adoptNone
                          - adoptExisting
                          type: string
                        annotationExprs:
                          description: annotationExprs compute annotations.
                          items:
                            description: MapExpr computes one entry of a map.
                            properties:
                              key:
                                description: key is the entry's key.
                                maxLength: 317
                                minLength: 1
                                type: string
                              keyExpr:
                                description: keyExpr computes key.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              value:
                                description: value is the entry's value.
                                maxLength: 65536
                                type: string
                              valueExpr:
                                description: valueExpr computes value.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: give one of key and keyExpr
                              rule: has(self.key) != has(self.keyExpr)
                            - message: give value or valueExpr, not both
                              rule: '!(has(self.value) && has(self.valueExpr))'
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        annotations:
                          additionalProperties:
                            type: string
                          description: annotations are put on the Hydration.
                          maxProperties: 64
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
                          description: downstream says where each variant goes.
                          properties:
                            package:
                              description: |-
                                package is the folder. It defaults to the upstream package, or with under to
                                the last element of that.
                              maxLength: 1024
                              type: string
                            packageExpr:
                              description: packageExpr computes package.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            repo:
                              description: repo is the Repository's name. It defaults
                                to the target's name.
                              maxLength: 253
                              type: string
                            repoExpr:
                              description: repoExpr computes repo.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            site:
                              description: |-
                                site is the folder that the target's cluster syncs. It defaults to the
                                package's parent, or to the package where different targets share that parent.
                              maxLength: 1024
                              type: string
                            siteExpr:
                              description: siteExpr computes site.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            under:
                              description: |-
                                under is a folder that has one for each target, so that the variant goes to
                                <under>/<target>/<package>. It can be "." for the Repository's directory.
                              maxLength: 1024
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: give repo or repoExpr, not both
                            rule: '!(has(self.repo) && has(self.repoExpr))'
                          - message: give package or packageExpr, not both
                            rule: '!(has(self.__package__) && has(self.packageExpr))'
                          - message: give site or siteExpr, not both
                            rule: '!(has(self.site) && has(self.siteExpr))'
                        driftPolicy:
                          description: |-
                            driftPolicy is keep (the default), which merges people's edits in Git with
                            each new render, or revert, which puts the approved bytes back.
                          enum:
                          - keep
                          - revert
                          type: string
                        health:
                          description: health says how to tell that each site has
                            applied its folder and is well.
                          properties:
                            name:
                              description: name is the object's or Secret's name.
                                It defaults to the target's.
                              maxLength: 253
                              type: string
                            nameExpr:
                              description: nameExpr computes name.
                              maxLength: 4096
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
                                  description: apiVersion is the object's group and
                                    version.
                                  maxLength: 317
                                  minLength: 1
                                  type: string
                                failed:
                                  description: failed gives true if it is not. Where
                                    neither does, it is still on its way.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                healthy:
                                  description: healthy gives true if the site is well.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                kind:
                                  description: kind must be on the manager's list
                                    of input kinds.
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
                          - source
                          type: object
                          x-kubernetes-validations:
                          - message: give name or nameExpr, not both
                            rule: '!(has(self.name) && has(self.nameExpr))'
                          - message: rule goes with the source Object
                            rule: has(self.rule) == (self.source == 'Object')
                          - message: namespace goes with the source Flux or ArgoCD
                            rule: '!has(self.__namespace__) || self.source in [''Flux'',
                              ''ArgoCD'']'
                        helm:
                          description: helm says how to render a blueprint that is
                            a Helm chart.
                          properties:
                            allowRandom:
                              description: |-
                                allowRandom admits a chart whose output depends on chance or the clock, which a
                                Repository that encrypts Secrets does anyway. The output stands until an input changes.
                              type: boolean
                            apiVersions:
                              description: apiVersions are the APIs that the chart
                                is told of, beyond Kubernetes' own.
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
                            kubeVersionExpr:
                              description: kubeVersionExpr computes kubeVersion.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            namespace:
                              description: namespace is the release's namespace. It
                                defaults to "default".
                              maxLength: 63
                              type: string
                            namespaceExpr:
                              description: namespaceExpr computes namespace.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            releaseName:
                              description: releaseName defaults to the last element
                                of the downstream package.
                              maxLength: 53
                              type: string
                            releaseNameExpr:
                              description: releaseNameExpr computes releaseName.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            skipSchemaValidation:
                              description: skipSchemaValidation ignores the values.schema.json
                                of the chart and its subcharts.
                              type: boolean
                            values:
                              description: values are the first layer over the chart's
                                own.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            valuesExpr:
                              description: 'valuesExpr gives a map: each site''s own
                                values, the last layer.'
                              maxLength: 4096
                              minLength: 1
                              type: string
                            valuesFrom:
                              description: valuesFrom are layers of values in ConfigMaps,
                                over values.
                              items:
                                description: ValuesReferenceTemplate computes a ValuesReference.
                                properties:
                                  name:
                                    description: name is the ConfigMap's name.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  nameExpr:
                                    description: nameExpr computes name.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  optional:
                                    description: optional skips the layer if the ConfigMap
                                      does not exist, or lacks the key.
                                    type: boolean
                                  valuesKey:
                                    description: valuesKey is the key that holds YAML.
                                      It defaults to values.yaml.
                                    maxLength: 253
                                    type: string
                                type: object
                                x-kubernetes-validations:
                                - message: give one of name and nameExpr
                                  rule: has(self.name) != has(self.nameExpr)
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                          x-kubernetes-validations:
                          - message: give releaseName or releaseNameExpr, not both
                            rule: '!(has(self.releaseName) && has(self.releaseNameExpr))'
                          - message: give namespace or namespaceExpr, not both
                            rule: '!(has(self.__namespace__) && has(self.namespaceExpr))'
                          - message: give kubeVersion or kubeVersionExpr, not both
                            rule: '!(has(self.kubeVersion) && has(self.kubeVersionExpr))'
                        images:
                          description: images pins the output's images to digests.
                          properties:
                            exclude:
                              description: exclude leaves the images that match one
                                of these as they are.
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
                                description: ImageRange makes images follow a range
                                  of versions.
                                properties:
                                  name:
                                    description: name is a pattern.
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  range:
                                    description: range is a semver range, such as
                                      1.4.x or ">=1.4.2 <2".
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
                              description: include pins only the images that match
                                one of these. The default is all.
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
                          description: injectors name the objects that fill the blueprint's
                            injection points.
                          items:
                            description: InjectorTemplate computes an Injector.
                            properties:
                              group:
                                description: group is the API group of the points
                                  to fill.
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
                              nameExpr:
                                description: nameExpr computes name.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              required:
                                description: required holds the Hydration while the
                                  object does not exist.
                                type: boolean
                              version:
                                description: version is the API version of the points
                                  to fill.
                                maxLength: 63
                                type: string
                              withStatus:
                                description: |-
                                  withStatus injects the object's status too. The Hydration holds until
                                  there is one that answers the object's spec and is not Ready=False.
                                type: boolean
                            type: object
                            x-kubernetes-validations:
                            - message: give one of name and nameExpr
                              rule: has(self.name) != has(self.nameExpr)
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        kubeVersion:
                          description: |-
                            kubeVersion is the version of Kubernetes that the site runs, such as 1.34. It decides
                            which APIs are removed or deprecated. It defaults to helm.kubeVersion, then to the
                            version that a ClusterProfile target reports, and else to the newest that Sluice knows.
                          maxLength: 64
                          pattern: ^v?1\.[1-9][0-9]([.+-].*)?$
                          type: string
                        kubeVersionExpr:
                          description: kubeVersionExpr computes kubeVersion.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        labelExprs:
                          description: labelExprs compute labels.
                          items:
                            description: MapExpr computes one entry of a map.
                            properties:
                              key:
                                description: key is the entry's key.
                                maxLength: 317
                                minLength: 1
                                type: string
                              keyExpr:
                                description: keyExpr computes key.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              value:
                                description: value is the entry's value.
                                maxLength: 65536
                                type: string
                              valueExpr:
                                description: valueExpr computes value.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: give one of key and keyExpr
                              rule: has(self.key) != has(self.keyExpr)
                            - message: give value or valueExpr, not both
                              rule: '!(has(self.value) && has(self.valueExpr))'
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        labels:
                          additionalProperties:
                            type: string
                          description: labels are put on the Hydration.
                          maxProperties: 64
                          type: object
                        packageContext:
                          description: packageContext changes the blueprint's package
                            context.
                          properties:
                            data:
                              additionalProperties:
                                type: string
                              description: data is added to the package context.
                              maxProperties: 128
                              type: object
                            dataExprs:
                              description: dataExprs compute entries of data.
                              items:
                                description: MapExpr computes one entry of a map.
                                properties:
                                  key:
                                    description: key is the entry's key.
                                    maxLength: 317
                                    minLength: 1
                                    type: string
                                  keyExpr:
                                    description: keyExpr computes key.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  value:
                                    description: value is the entry's value.
                                    maxLength: 65536
                                    type: string
                                  valueExpr:
                                    description: valueExpr computes value.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                type: object
                                x-kubernetes-validations:
                                - message: give one of key and keyExpr
                                  rule: has(self.key) != has(self.keyExpr)
                                - message: give value or valueExpr, not both
                                  rule: '!(has(self.value) && has(self.valueExpr))'
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            removeKeyExprs:
                              description: removeKeyExprs compute further keys to
                                remove.
                              items:
                                description: |-
                                  Expression is CEL. It gives a string, unless its field says otherwise, and
                                  sees target, repoDefault, packageDefault, upstream and, once the downstream
                                  Repository is known, repository.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            removeKeys:
                              description: removeKeys are taken out of the package
                                context.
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
                            description: PatchTemplate computes a Patch.
                            properties:
                              patch:
                                description: |-
                                  patch is YAML or JSON: a strategic-merge patch, or a list of RFC 6902
                                  operations. A patch that matches no object is an error.
                                maxLength: 262144
                                minLength: 1
                                type: string
                              patchExpr:
                                description: patchExpr gives the patch as a map or
                                  a list, so no value needs quoting.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              target:
                                description: target selects the objects. A strategic-merge
                                  patch can name its own.
                                properties:
                                  annotationSelector:
                                    description: annotationSelector is the same for
                                      annotations.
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
                                    description: labelSelector is a selector such
                                      as tier=data.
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
                            type: object
                            x-kubernetes-validations:
                            - message: give one of patch and patchExpr
                              rule: has(self.patch) != has(self.patchExpr)
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        pipeline:
                          description: pipeline holds functions that run before the
                            blueprint's own.
                          properties:
                            mutators:
                              description: mutators change the objects, in order.
                              items:
                                description: FunctionTemplate computes a Function.
                                properties:
                                  configMap:
                                    additionalProperties:
                                      type: string
                                    description: configMap configures the function
                                      with keys and values.
                                    maxProperties: 128
                                    type: object
                                  configMapExprs:
                                    description: configMapExprs compute entries of
                                      configMap.
                                    items:
                                      description: MapExpr computes one entry of a
                                        map.
                                      properties:
                                        key:
                                          description: key is the entry's key.
                                          maxLength: 317
                                          minLength: 1
                                          type: string
                                        keyExpr:
                                          description: keyExpr computes key.
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                        value:
                                          description: value is the entry's value.
                                          maxLength: 65536
                                          type: string
                                        valueExpr:
                                          description: valueExpr computes value.
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      type: object
                                      x-kubernetes-validations:
                                      - message: give one of key and keyExpr
                                        rule: has(self.key) != has(self.keyExpr)
                                      - message: give value or valueExpr, not both
                                        rule: '!(has(self.value) && has(self.valueExpr))'
                                    maxItems: 64
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  configPath:
                                    description: configPath is the file of the blueprint
                                      that configures the function.
                                    maxLength: 1024
                                    type: string
                                  exclude:
                                    description: exclude hides the objects that match
                                      any of them from the function.
                                    items:
                                      description: FunctionSelector matches the objects
                                        of a package that have all the fields given.
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          description: annotations must all be on
                                            the object.
                                          maxProperties: 16
                                          type: object
                                        apiVersion:
                                          description: apiVersion is the object's
                                            apiVersion.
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
                                    description: image names the function, such as
                                      set-namespace. No container is run.
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  name:
                                    description: name names the function in messages.
                                    maxLength: 253
                                    type: string
                                  selectors:
                                    description: selectors limit the function to the
                                      objects that match any of them.
                                    items:
                                      description: FunctionSelector matches the objects
                                        of a package that have all the fields given.
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          description: annotations must all be on
                                            the object.
                                          maxProperties: 16
                                          type: object
                                        apiVersion:
                                          description: apiVersion is the object's
                                            apiVersion.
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
                              description: validators check the objects after all
                                mutators.
                              items:
                                description: FunctionTemplate computes a Function.
                                properties:
                                  configMap:
                                    additionalProperties:
                                      type: string
                                    description: configMap configures the function
                                      with keys and values.
                                    maxProperties: 128
                                    type: object
                                  configMapExprs:
                                    description: configMapExprs compute entries of
                                      configMap.
                                    items:
                                      description: MapExpr computes one entry of a
                                        map.
                                      properties:
                                        key:
                                          description: key is the entry's key.
                                          maxLength: 317
                                          minLength: 1
                                          type: string
                                        keyExpr:
                                          description: keyExpr computes key.
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                        value:
                                          description: value is the entry's value.
                                          maxLength: 65536
                                          type: string
                                        valueExpr:
                                          description: valueExpr computes value.
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      type: object
                                      x-kubernetes-validations:
                                      - message: give one of key and keyExpr
                                        rule: has(self.key) != has(self.keyExpr)
                                      - message: give value or valueExpr, not both
                                        rule: '!(has(self.value) && has(self.valueExpr))'
                                    maxItems: 64
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  configPath:
                                    description: configPath is the file of the blueprint
                                      that configures the function.
                                    maxLength: 1024
                                    type: string
                                  exclude:
                                    description: exclude hides the objects that match
                                      any of them from the function.
                                    items:
                                      description: FunctionSelector matches the objects
                                        of a package that have all the fields given.
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          description: annotations must all be on
                                            the object.
                                          maxProperties: 16
                                          type: object
                                        apiVersion:
                                          description: apiVersion is the object's
                                            apiVersion.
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
                                    description: image names the function, such as
                                      set-namespace. No container is run.
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  name:
                                    description: name names the function in messages.
                                    maxLength: 253
                                    type: string
                                  selectors:
                                    description: selectors limit the function to the
                                      objects that match any of them.
                                    items:
                                      description: FunctionSelector matches the objects
                                        of a package that have all the fields given.
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          description: annotations must all be on
                                            the object.
                                          maxProperties: 16
                                          type: object
                                        apiVersion:
                                          description: apiVersion is the object's
                                            apiVersion.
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
                        revision:
                          description: revision takes the place of the upstream's
                            for these targets.
                          maxLength: 255
                          type: string
                        revisionExpr:
                          description: revisionExpr computes revision.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: give revision or revisionExpr, not both
                        rule: '!(has(self.revision) && has(self.revisionExpr))'
                      - message: give kubeVersion or kubeVersionExpr, not both
                        rule: '!(has(self.kubeVersion) && has(self.kubeVersionExpr))'
                  type: object
                  x-kubernetes-validations:
                  - message: give one of objectSelector, repositories, repositorySelector,
                      list and file
                    rule: '[has(self.objectSelector), has(self.repositories), has(self.repositorySelector),
                      has(self.list), has(self.file)].exists_one(given, given)'
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              upstream:
                description: |-
                  upstream is the blueprint. A package with the wildcards * or ? fans out
                  every package of the catalog that it matches.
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
                - message: a set takes its blueprint from a Repository
                  rule: '!has(self.configMap)'
                - message: give repo and package, or configMap alone
                  rule: 'has(self.configMap) ? !has(self.repo) && !has(self.__package__)
                    && !has(self.revision) : has(self.repo) && has(self.__package__)'
            required:
            - targets
            - upstream
            type: object
          status:
            default:
              observedGeneration: -1
            description: PackageVariantSetStatus says how far the fleet is.
            properties:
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
              counts:
                description: counts sorts the targets by state.
                properties:
                  applied:
                    description: applied is the number of sites known to have taken
                      up what Git holds.
                    format: int32
                    type: integer
                  awaitingApproval:
                    description: awaitingApproval sites have a draft that is not approved.
                    format: int32
                    type: integer
                  deletions:
                    description: deletions is the number of unpublished drafts that
                      take allowDeletions.
                    format: int32
                    type: integer
                  drifted:
                    description: drifted is the number of sites whose folder has people's
                      edits.
                    format: int32
                    type: integer
                  failed:
                    description: failed sites are held. See failures.
                    format: int32
                    type: integer
                  healthy:
                    description: healthy is the number of those that are well with
                      it.
                    format: int32
                    type: integer
                  invalid:
                    description: |-
                      invalid is the number of sites whose folder in Git breaks a schema or a policy, and
                      that have no draft which mends that.
                    format: int32
                    type: integer
                  lost:
                    description: lost sites are no longer selected, and still have
                      a Hydration.
                    format: int32
                    type: integer
                  mirroring:
                    description: mirroring sites have their current output in Git,
                      and wait for their tag in a registry to move.
                    format: int32
                    type: integer
                  pending:
                    description: pending sites have not answered the current inputs.
                    format: int32
                    type: integer
                  pinned:
                    description: pinned is the number of sites that a rollback holds.
                    format: int32
                    type: integer
                  published:
                    description: published sites have their current output in Git,
                      and in their artifact if they have one.
                    format: int32
                    type: integer
                  released:
                    description: released sites wait for their Repository's push.
                    format: int32
                    type: integer
                  scheduled:
                    description: scheduled sites are approved, and wait for their
                      wave or window.
                    format: int32
                    type: integer
                  suspended:
                    description: suspended sites have spec.suspend on their Hydration.
                    format: int32
                    type: integer
                  targets:
                    description: targets is the number of selected sites.
                    format: int32
                    type: integer
                  unhealthy:
                    description: unhealthy is the number of sites that have failed
                      with it, or timed out.
                    format: int32
                    type: integer
                required:
                - applied
                - awaitingApproval
                - deletions
                - drifted
                - failed
                - healthy
                - lost
                - pending
                - pinned
                - published
                - released
                - scheduled
                - suspended
                - targets
                - unhealthy
                type: object
              drafting:
                description: drafting is true while a site or a Repository has yet
                  to answer.
                type: boolean
              failedTargets:
                description: |-
                  failedTargets names, in the store, all the targets that the set could not give
                  their Hydration, each with its cause.
                maxLength: 71
                type: string
              failures:
                description: failures groups the failed targets by cause, the ten
                  largest groups first.
                items:
                  description: Failure is a group of targets that failed for one cause.
                  properties:
                    count:
                      description: count is the size of the group.
                      format: int32
                      type: integer
                    message:
                      description: message is the first target's message.
                      maxLength: 1024
                      type: string
                    reason:
                      description: reason is the targets' condition reason.
                      maxLength: 128
                      type: string
                    targets:
                      description: targets names the first five.
                      items:
                        maxLength: 512
                        type: string
                      maxItems: 5
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - count
                  - message
                  - reason
                  - targets
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              formerNames:
                description: formerNames are the other names of this set that the
                  locks of its folders still have.
                items:
                  maxLength: 253
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              lastHandledReconcileAt:
                description: |-
                  lastHandledReconcileAt is the last value of the annotation
                  reconcile.fluxcd.io/requestedAt that was served.
                maxLength: 256
                type: string
              lastRollout:
                description: |-
                  lastRollout is when the last rollout began that is known to have ended. One
                  that the locks in Git show to be later is taken up again.
                format: date-time
                type: string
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
              plan:
                description: |-
                  plan names the drafts of all targets, and the terms on which they go. It is
                  absent until every target has answered the current inputs.
                properties:
                  digest:
                    description: digest names the plan. An Approval of the set quotes
                      it.
                    maxLength: 71
                    type: string
                required:
                - digest
                type: object
              pullRequests:
                description: pullRequests are the first 16 that its drafts wait for.
                items:
                  description: PullRequestLink names a pull request, and says what
                    it waits for.
                  properties:
                    check:
                      description: |-
                        check is the state of the commit status sluice/release. It is Success only
                        while the pull request may be merged.
                      enum:
                      - Pending
                      - Success
                      - Failure
                      type: string
                    message:
                      description: message says what it waits for.
                      maxLength: 1024
                      type: string
                    state:
                      description: state is Open, Altered, Declined, Merged or MergedOutOfTurn.
                      enum:
                      - Open
                      - Altered
                      - Declined
                      - Merged
                      - MergedOutOfTurn
                      type: string
                    url:
                      description: url is its page at the host. It is absent until
                        the host has opened it.
                      maxLength: 2048
                      type: string
                  required:
                  - state
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              rollout:
                description: rollout says where the waves stand.
                properties:
                  failures:
                    description: failures is the number of members that are unhealthy,
                      rolled back or undone by hand.
                    format: int32
                    type: integer
                  opened:
                    description: |-
                      opened is when that wave's turn came. It waits for every member that was
                      published before, whichever wave that is in by now.
                    format: date-time
                    type: string
                  overruled:
                    description: |-
                      overruled is true if a higher maxFailures has ended a stop. The failed sites
                      then count as tried.
                    type: boolean
                  places:
                    description: places names, in the store, each site's wave and
                      what its draft waits for.
                    maxLength: 71
                    type: string
                  rolledBack:
                    description: rolledBack is the number of sites that autoRollback
                      has pinned.
                    format: int32
                    type: integer
                  schedule:
                    description: |-
                      schedule names, in the store, the drafts whose wave and window are open.
                      It is absent while targets are pending.
                    maxLength: 71
                    type: string
                  silent:
                    description: silent is the number of members that maxSilent has
                      let it pass over.
                    format: int32
                    type: integer
                  since:
                    description: since is when it began. The sites published from
                      then on are its members.
                    format: date-time
                    type: string
                  sites:
                    description: |-
                      sites is what a percentage is of: the most sites that it has had approved or
                      published at once.
                    format: int32
                    type: integer
                  stopped:
                    description: stopped is true while failures exceed maxFailures.
                    type: boolean
                  until:
                    description: until is when the present wait ends, if that is known.
                    format: date-time
                    type: string
                  wave:
                    description: wave is the first that is not done, counted from
                      1.
                    format: int32
                    type: integer
                  waves:
                    description: waves is their number, with those that pairs add.
                    format: int32
                    type: integer
                required:
                - failures
                - opened
                - since
                - wave
                - waves
                type: object
              severalPackages:
                description: severalPackages is true if the set gives any site more
                  than one. Its counts are then of packages.
                type: boolean
              upstreams:
                description: upstreams are the packages and revisions that the targets
                  want.
                items:
                  description: ResolvedUpstream is a package at the revision that
                    a set gives its Hydrations.
                  properties:
                    package:
                      description: package is the blueprint's folder.
                      maxLength: 1024
                      type: string
                    range:
                      description: range is the range of versions that revision was
                        chosen from, if any.
                      maxLength: 255
                      type: string
                    revision:
                      description: revision is what the Hydrations have.
                      maxLength: 255
                      type: string
                  required:
                  - package
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
