---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: repositories.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: Repository
    listKind: RepositoryList
    plural: repositories
    shortNames:
    - repo
    - srepo
    singular: repository
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec['git.url','helm.url','sourceRef.name']
      name: Source
      type: string
    - jsonPath: .spec.git.branch
      name: Branch
      type: string
    - jsonPath: .status.catalog.count
      name: Packages
      type: integer
    - jsonPath: .status.ledger.folders
      name: Published
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Repository is a source of blueprints, a Git repository of deployments,
          or both.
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
            description: RepositorySpec says where a repository is and what Sluice
              may do there.
            properties:
              approval:
                default: {}
                description: approval says what a draft needs before it is written
                  here.
                properties:
                  automatic:
                    description: |-
                      automatic narrows automatic approval to the drafts that it matches. Those
                      need no approver. All others need required, and at least one.
                    properties:
                      initial:
                        description: initial matches a folder's first publication.
                        type: boolean
                      when:
                        description: |-
                          when is CEL over the change that gives a boolean, such as
                          changes.all(c, c.imageTag). Only a draft that it matches can remove a
                          workload or a custom resource without a person.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: give initial or when
                      rule: has(self.initial) && self.initial || has(self.when)
                  groups:
                    description: groups narrows the approvers to members of any of
                      these.
                    items:
                      maxLength: 512
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  namedSessions:
                    description: |-
                      namedSessions are the AWS roles whose sessions an identity provider names, as
                      arn:aws:iam::ACCOUNT:role/NAME, where NAME may have the wildcard *. Each session
                      of these is an approver of its own. All sessions of any other role count as one,
                      since whoever assumes it chooses the name.
                    items:
                      maxLength: 640
                      pattern: ^arn:aws[a-z-]*:iam::[0-9]{12}:role/([^/]+/)*[A-Za-z0-9+=,.@_*-]+$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  required:
                    default: 1
                    description: |-
                      required is the number of distinct approvers. With 0, drafts are
                      approved automatically, except those that always take a person.
                    format: int32
                    maximum: 16
                    minimum: 0
                    type: integer
                type: object
              artifacts:
                description: |-
                  artifacts mirrors each site's folder to an OCI registry, so that a cluster
                  downloads only its own. Git stays the record.
                properties:
                  approvedOnly:
                    description: |-
                      approvedOnly leaves a site's tag where it is while the site's folder has
                      anything that people have committed there themselves.
                    type: boolean
                  insecure:
                    description: insecure reaches the registry over plain HTTP, credentials
                      included.
                    type: boolean
                  secretRef:
                    description: |-
                      secretRef names a Secret with .dockerconfigjson, or username and password. It
                      can also have ca.crt, and tls.crt with tls.key. Without it, access is anonymous.
                    properties:
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  signingSecretRef:
                    description: |-
                      signingSecretRef names a Secret with cosign.key and cosign.password, as
                      `cosign generate-key-pair` makes them. Without it, artifacts are not signed.
                    properties:
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: |-
                      url is the oci:// path below which each site has a repository: the site
                      clusters/a is URL/clusters/a. Its tag is the name of the branch.
                    maxLength: 255
                    type: string
                    x-kubernetes-validations:
                    - message: must be oci://HOST/PATH, with a path in lower case
                        and no credentials or tag
                      rule: self.matches('^oci://[^/@?# ]+(/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)*/?$')
                required:
                - url
                type: object
              commit:
                description: commit names the author of Sluice's commits, and signs
                  them.
                properties:
                  authorEmail:
                    description: |-
                      authorEmail defaults to an address that does not exist. Git servers show a
                      signature as verified only if the key's account has this address.
                    maxLength: 256
                    pattern: ^[^<>\x00-\x20]*$
                    type: string
                  authorName:
                    description: authorName defaults to Sluice.
                    maxLength: 256
                    pattern: ^[^<>\x00-\x1f]*$
                    type: string
                  signingSecretRef:
                    description: |-
                      signingSecretRef names a Secret with a PGP key as git.asc and its passphrase,
                      or an SSH key as identity and its password. While it is unusable, nothing is
                      pushed.
                    properties:
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                type: object
              deployment:
                description: deployment lets Sluice write to the branch.
                type: boolean
              encryption:
                description: |-
                  encryption has Sluice encrypt every rendered Secret in the format of SOPS, for
                  Flux to decrypt. No plain Secret is then published to a site.
                properties:
                  recipients:
                    description: recipients are the age public keys that can read
                      the Secrets of every folder.
                    items:
                      maxLength: 62
                      pattern: ^age1[a-z0-9]{58}$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  secretRef:
                    description: |-
                      secretRef names a Secret with age identities of Sluice's own, under keys that end
                      in .agekey. They are always recipients. No cluster should have them.
                    properties:
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  sites:
                    additionalProperties:
                      description: AgeRecipients are public keys, as `age-keygen -y`
                        prints them.
                      items:
                        maxLength: 62
                        pattern: ^age1[a-z0-9]{58}$
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    description: |-
                      sites maps a folder, such as clusters/edge-01, to the age public keys that can
                      also read the Secrets at or below it. A change drafts those folders again.
                    maxProperties: 10000
                    type: object
                    x-kubernetes-map-type: atomic
                required:
                - secretRef
                type: object
              freezes:
                description: |-
                  freezes are periods in which nothing is pushed, for any set or Hydration,
                  without an emergency Approval.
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
              git:
                description: git locates a Git repository.
                properties:
                  branch:
                    default: main
                    description: |-
                      branch is where packages are discovered and published. Sluice creates it
                      with the first publication.
                    maxLength: 255
                    minLength: 1
                    type: string
                  directory:
                    description: |-
                      directory is the folder that package paths start from. It defaults to
                      the root.
                    maxLength: 1024
                    type: string
                  url:
                    description: url is the repository's HTTP, HTTPS or SSH address.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must start with https://, http:// or ssh://; write
                        git@HOST:PATH as ssh://git@HOST/PATH
                      rule: self.matches('^(https?|ssh)://[^/]')
                    - message: must hold no credentials or query; use secretRef
                      rule: '!self.matches(''^(https?://|ssh://[^/]*:)[^/]*@'') &&
                        !self.contains(''?'')'
                    - message: must hold no credentials; use secretRef, and write
                        an @ of the path as %40
                      rule: '!self.matches(''^[a-z]+://[^[/@:]*:([0-9]*[^0-9/][^/]*)?/.*@'')
                        && (!self.matches(''^[a-z]+://[^[/@.]+/.*[^/]@'') || self.matches(''^[a-z]+://localhost[:/]''))'
                required:
                - url
                type: object
              helm:
                description: helm locates a repository of charts.
                properties:
                  plainHTTP:
                    description: plainHTTP reaches an oci:// registry over plain HTTP,
                      credentials included.
                    type: boolean
                  url:
                    description: |-
                      url is the https:// or http:// folder that has index.yaml, or the oci:// path
                      that the charts were pushed to. It does not end in a chart's name.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must start with https://, http:// or oci://
                      rule: self.matches('^(https?|oci)://[^/]')
                    - message: must hold no credentials, query or fragment; use secretRef
                      rule: '!self.matches(''^[a-z]+://[^/]*@'') && !self.contains(''?'')
                        && !self.contains(''#'')'
                    - message: must hold no credentials; use secretRef, and write
                        an @ of the path as %40
                      rule: '!self.matches(''^[a-z]+://[^[/@:]*:([0-9]*[^0-9/][^/]*)?/.*@'')
                        && (!self.matches(''^[a-z]+://[^[/@.]+/.*[^/]@'') || self.matches(''^[a-z]+://localhost[:/]''))'
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: plainHTTP is for oci:// alone; write http:// in the url
                    instead
                  rule: '!has(self.plainHTTP) || !self.plainHTTP || self.url.startsWith(''oci://'')'
              interval:
                default: 1m
                description: interval is the time between two polls of the remote.
                maxLength: 32
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be at least 100ms
                  rule: duration(self) >= duration('100ms')
              maxPushesPerMinute:
                description: |-
                  maxPushesPerMinute spaces out the pushes. What is released in between goes
                  with the next.
                format: int32
                maximum: 600
                minimum: 1
                type: integer
              proxySecretRef:
                description: |-
                  proxySecretRef names a Secret with a proxy's address, and its username and
                  password if it wants any.
                properties:
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              pullRequest:
                description: pullRequest publishes by pull request, for a branch that
                  takes no pushes.
                properties:
                  apiURL:
                    description: |-
                      apiURL is the root of the host's API, such as https://git.example.com/api/v1.
                      It defaults to the provider's usual place on the host of git.url.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must start with https:// or http://, and hold no credentials
                        or query
                      rule: self.matches('^https?://[^/@?#]+(/[^@?#]*)?$')
                  autoMerge:
                    description: |-
                      autoMerge has Sluice merge a pull request once the host allows it, if the
                      release still stands. Without it, people merge.
                    type: boolean
                  mergeMethod:
                    description: |-
                      mergeMethod is how autoMerge merges. It defaults to the first of Merge, Squash
                      and Rebase that the repository allows.
                    enum:
                    - Merge
                    - Squash
                    - Rebase
                    type: string
                  provider:
                    description: provider is the kind of Git host. Its API is reached
                      with secretRef.
                    enum:
                    - Gitea
                    - GitHub
                    - GitLab
                    type: string
                required:
                - provider
                type: object
                x-kubernetes-validations:
                - message: mergeMethod needs autoMerge
                  rule: '!has(self.mergeMethod) || has(self.autoMerge) && self.autoMerge'
                - message: on GitLab, the project's settings decide whether a merge
                    rebases
                  rule: '!has(self.mergeMethod) || self.mergeMethod != ''Rebase''
                    || self.provider != ''GitLab'''
              refusePlainSecrets:
                description: |-
                  refusePlainSecrets holds every draft that has a Secret which is not
                  encrypted with SOPS. It defaults to true, and false publishes Secrets as they
                  are. What Git already holds stays.
                type: boolean
              registries:
                description: registries says how to reach the registries of the images
                  that are pinned here.
                properties:
                  certSecretRef:
                    description: certSecretRef names a Secret with ca.crt, or tls.crt
                      and tls.key, or all three.
                    properties:
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  plainHTTP:
                    description: |-
                      plainHTTP lists the registries to reach without TLS, each as host or
                      host:port. Credentials go to them unencrypted.
                    items:
                      maxLength: 260
                      pattern: ^[^/@\s]+$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  secretRef:
                    description: |-
                      secretRef names a Secret with the key .dockerconfigjson. Without it, or an
                      entry for the registry, access is anonymous.
                    properties:
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                type: object
              secretRef:
                description: |-
                  secretRef names a Secret with Flux's keys: username and password, or
                  bearerToken; ca.crt; tls.crt and tls.key. Git also takes a GitHub App's keys
                  and, over SSH, identity and known_hosts. Without it, access is anonymous.
                properties:
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              sourceRef:
                description: sourceRef takes the blueprints from the artifact of a
                  Flux source.
                properties:
                  kind:
                    description: kind is the source's, in source.toolkit.fluxcd.io/v1.
                    enum:
                    - GitRepository
                    - OCIRepository
                    - Bucket
                    - HelmChart
                    type: string
                  name:
                    description: name is the source's.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: suspend stops polling and pushing. The last catalog and
                  ledger stand.
                type: boolean
              validation:
                description: |-
                  validation names the CRDs and the admission policies that drafts are checked
                  against, and waives findings. Drafts are checked without it too.
                properties:
                  crds:
                    description: |-
                      crds is a folder of CustomResourceDefinitions that the clusters have. They are
                      used for the kinds that no package of a site defines.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  policies:
                    description: |-
                      policies is a folder of ValidatingAdmissionPolicies with their bindings and
                      parameters. No Hydration can write there.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  waivers:
                    description: waivers name the findings that do not hold a site.
                      Reviews show each with its reason.
                    items:
                      description: Waiver matches the findings that agree with every
                        field that it sets.
                      properties:
                        check:
                          description: check is the finding's name.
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
                          description: field is the finding's, or one that holds it.
                            Without list indexes, it matches every item.
                          maxLength: 512
                          type: string
                        kind:
                          description: kind is the object's, such as Deployment.
                          maxLength: 320
                          pattern: ^[A-Za-z][A-Za-z0-9_.-]*$
                          type: string
                        name:
                          description: name is the object's.
                          maxLength: 253
                          type: string
                        namespace:
                          description: namespace is the object's.
                          maxLength: 253
                          type: string
                        policy:
                          description: policy is the name of the ValidatingAdmissionPolicy.
                          maxLength: 253
                          minLength: 1
                          type: string
                        reason:
                          description: reason tells reviewers why the clusters accept
                            the object.
                          maxLength: 256
                          minLength: 1
                          type: string
                      required:
                      - check
                      - kind
                      - reason
                      type: object
                      x-kubernetes-validations:
                      - message: give policy with the check Policy, and with no other
                        rule: (self.check == 'Policy') == has(self.policy)
                      - message: an unchecked kind holds no site, and needs no waiver
                        rule: self.check != 'Unchecked'
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              verify:
                description: verify requires blueprints to be signed.
                properties:
                  mode:
                    default: Commit
                    description: |-
                      mode is Commit, Tag or TagAndCommit. With the last two, a revision that is
                      no tag is refused.
                    enum:
                    - Commit
                    - Tag
                    - TagAndCommit
                    type: string
                  secretRef:
                    description: |-
                      secretRef names a Secret of public keys: SSH keys in entries whose names end
                      in .sshpub, and armored PGP keys in all others.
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
              webhookSecretRef:
                description: |-
                  webhookSecretRef names a Secret whose key token lets the Git server announce
                  its pushes, so that they need not wait for a poll.
                properties:
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - message: give one of git, helm and sourceRef
              rule: '[has(self.git), has(self.helm), has(self.sourceRef)].exists_one(given,
                given)'
            - message: deployment and verify need git
              rule: has(self.git) || !(has(self.deployment) && self.deployment) &&
                !has(self.verify)
            - message: a Flux source has its own credentials and proxy
              rule: '!has(self.sourceRef) || !has(self.secretRef) && !has(self.proxySecretRef)'
            - message: commit, maxPushesPerMinute, refusePlainSecrets and registries
                need deployment
              rule: has(self.deployment) && self.deployment || !has(self.registries)
                && !has(self.commit) && !has(self.maxPushesPerMinute) && !(has(self.refusePlainSecrets)
                && self.refusePlainSecrets)
            - message: freezes need deployment
              rule: has(self.deployment) && self.deployment || !has(self.freezes)
            - message: encryption needs deployment
              rule: has(self.deployment) && self.deployment || !has(self.encryption)
            - message: validation needs deployment
              rule: has(self.deployment) && self.deployment || !has(self.validation)
            - message: artifacts need deployment
              rule: has(self.deployment) && self.deployment || !has(self.artifacts)
            - message: pullRequest needs deployment and secretRef
              rule: '!has(self.pullRequest) || has(self.deployment) && self.deployment
                && has(self.secretRef)'
          status:
            default:
              observedGeneration: -1
            description: RepositoryStatus says what the remote held when it was last
              read.
            properties:
              artifacts:
                description: artifacts says how far the registry is behind Git.
                properties:
                  behind:
                    description: behind is the number of those whose tag is not known
                      to have what Git holds.
                    format: int32
                    type: integer
                  destination:
                    description: destination is the URL and the tag that the index
                      is about.
                    maxLength: 512
                    type: string
                  digest:
                    description: digest names the index.
                    maxLength: 71
                    type: string
                  publicKey:
                    description: publicKey verifies the signatures. It is in PEM form,
                      as in cosign.pub.
                    maxLength: 1024
                    type: string
                  since:
                    description: since is when Sluice began to mirror there. The first
                      tag for what Git held before waits for no window.
                    format: date-time
                    type: string
                  sites:
                    description: sites is the number of folders that are mirrored.
                    format: int32
                    type: integer
                required:
                - behind
                - destination
                - digest
                - since
                - sites
                type: object
              catalog:
                description: catalog lists the packages and their versions.
                properties:
                  count:
                    description: count is the number of packages.
                    format: int32
                    type: integer
                  digest:
                    description: digest names the catalog.
                    maxLength: 71
                    type: string
                  packages:
                    description: packages are the first 50 packages by name.
                    items:
                      description: Package is a blueprint that a Repository offers.
                      properties:
                        name:
                          description: name is the package's folder.
                          maxLength: 1024
                          type: string
                        versions:
                          description: versions are the ten highest of its tags <name>/<version>,
                            highest first.
                          items:
                            maxLength: 255
                            type: string
                          maxItems: 10
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - name
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - count
                - digest
                type: object
              commit:
                description: commit is the tip of the branch, absent while the branch
                  is missing.
                maxLength: 64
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
              encryption:
                description: encryption names the keys that Sluice encrypts with.
                properties:
                  recipients:
                    description: recipients are the public keys of its identities,
                      absent if it is missing or unusable.
                    items:
                      maxLength: 62
                      pattern: ^age1[a-z0-9]{58}$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  secretName:
                    description: secretName is the Secret that was read.
                    maxLength: 253
                    type: string
                required:
                - secretName
                type: object
              endpoint:
                description: endpoint is where the command line reads packages, drafts
                  and plans.
                properties:
                  address:
                    description: address is a HOST:PORT that is reached directly.
                    maxLength: 300
                    type: string
                  service:
                    description: |-
                      service is a NAMESPACE/NAME:PORT that is reached through the API server's
                      service proxy.
                    maxLength: 200
                    type: string
                  token:
                    description: |-
                      token is part of the key to this namespace's files, and opens none alone.
                      It changes when the manager restarts.
                    maxLength: 64
                    type: string
                type: object
              held:
                description: |-
                  held is true while a released draft waits for another package of its site, or for
                  a site whose health is in doubt.
                type: boolean
              images:
                description: images are the pins of the images in a deployment repository's
                  folders.
                properties:
                  count:
                    description: count is their number.
                    format: int32
                    type: integer
                  digest:
                    description: digest names the pins of every set and Hydration
                      that publishes here.
                    maxLength: 71
                    type: string
                  failures:
                    description: |-
                      failures are the first ten lookups that fail now. That of a range whose
                      pin stands holds no site, and shows only here.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - count
                - digest
                type: object
              lastHandledReconcileAt:
                description: |-
                  lastHandledReconcileAt is the last value of the annotation
                  reconcile.fluxcd.io/requestedAt that was served.
                maxLength: 256
                type: string
              ledger:
                description: ledger says what each path of a deployment repository
                  holds.
                properties:
                  acknowledged:
                    description: |-
                      acknowledged names the ledger of a later commit, which the server has
                      accepted from Sluice but has not shown since. If the branch turns out to lack
                      that commit, its drafts count as undone, and are not pushed again.
                    maxLength: 71
                    type: string
                  checkpoint:
                    description: |-
                      checkpoint is what people had undone at a commit. It is kept for a Repository with
                      pull requests, whose commits cannot carry that through a merge.
                    properties:
                      commit:
                        description: commit is on the branch.
                        maxLength: 64
                        type: string
                      header:
                        description: header is what a push would have put into that
                          commit.
                        maxLength: 32768
                        type: string
                    required:
                    - commit
                    - header
                    type: object
                  digest:
                    description: digest names the ledger.
                    maxLength: 71
                    type: string
                  folders:
                    description: folders is the number of folders that have a lock.
                    format: int32
                    type: integer
                  ownerless:
                    description: ownerless is the number of folders whose Hydration
                      does not exist.
                    format: int32
                    type: integer
                  ownerlessPaths:
                    description: ownerlessPaths are the first 20 of them.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  sites:
                    description: sites is the number of folders that clusters sync,
                      as the Hydrations name them.
                    format: int32
                    type: integer
                required:
                - digest
                - folders
                - ownerless
                type: object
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
              pullRequests:
                description: pullRequests are those that are open, and the latest
                  that were declined or merged.
                items:
                  description: PullRequestStatus is a pull request of Sluice's.
                  properties:
                    branch:
                      description: branch is the one that Sluice has pushed for it.
                      maxLength: 255
                      type: string
                    check:
                      description: |-
                        check is the state of the commit status sluice/release. It is Success only
                        while the pull request may be merged.
                      enum:
                      - Pending
                      - Success
                      - Failure
                      type: string
                    commit:
                      description: commit is Sluice's on that branch.
                      maxLength: 64
                      type: string
                    mark:
                      description: mark identifies the change. It is in the title
                        and in each lock, and so outlasts any way to merge.
                      maxLength: 64
                      type: string
                    message:
                      description: message says what it waits for.
                      maxLength: 1024
                      type: string
                    number:
                      description: number is the host's.
                      format: int64
                      type: integer
                    request:
                      description: |-
                        request is a digest of the reconcile requests of the Repository and the subjects at
                        that time. A later one replaces a pull request that is Altered or Declined.
                      maxLength: 64
                      type: string
                    since:
                      description: since is when it got its state.
                      format: date-time
                      type: string
                    sites:
                      description: sites names, in the store, the Hydrations that
                        wait for it. It is absent if none does.
                      maxLength: 71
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
                    subjects:
                      description: subjects are the first 16 sets, and Hydrations
                        without a set, whose drafts it holds.
                      items:
                        description: Subject names a PackageVariantSet or a Hydration
                          in the same namespace.
                        properties:
                          kind:
                            description: kind is PackageVariantSet or Hydration.
                            enum:
                            - PackageVariantSet
                            - Hydration
                            type: string
                          name:
                            description: name is the subject's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    url:
                      description: url is its page at the host. It is absent until
                        the host has opened it.
                      maxLength: 2048
                      type: string
                  required:
                  - branch
                  - commit
                  - since
                  - state
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              taggedCommit:
                description: |-
                  taggedCommit is the last commit whose tags Sluice has pushed after it, as it does
                  if the server has no atomic push. A tag that is deleted later is not pushed again.
                maxLength: 64
                type: string
              tags:
                description: tags are the first 1,024 that blueprints are read from.
                items:
                  description: TagStatus remembers a tag for as long as something
                    uses it.
                  properties:
                    commit:
                      description: |-
                        commit is what it named when it was first used. For a chart, it is the
                        digest of its archive.
                      maxLength: 71
                      type: string
                    movedTo:
                      description: movedTo is what it names now, if that is another.
                      maxLength: 71
                      type: string
                    name:
                      description: name is the tag, or CHART/VERSION.
                      maxLength: 2400
                      type: string
                  required:
                  - commit
                  - name
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-type: atomic
              unread:
                description: unread is true while the remote cannot be read, or spec.suspend
                  forbids it.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
