---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: approvals.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: Approval
    listKind: ApprovalList
    plural: approvals
    shortNames:
    - appr
    singular: approval
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.subject.name
      name: Subject
      type: string
    - jsonPath: .spec.decision
      name: Decision
      type: string
    - jsonPath: .spec.approver
      name: Approver
      type: string
    - jsonPath: .spec.automatic
      name: Automatic
      type: boolean
    - jsonPath: .status.counts.drafts
      name: Drafts
      type: integer
    - jsonPath: .status.counts.published
      name: Published
      type: integer
    - jsonPath: .status.counts.outdated
      name: Outdated
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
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
        description: Approval is a person's decision on a plan or a draft.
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
            description: |-
              ApprovalSpec is one decision on exact bytes. It cannot be changed: delete
              the Approval to withdraw it.
            properties:
              allowDeletions:
                description: |-
                  allowDeletions extends the decision to drafts that remove a folder, or a
                  Namespace, PersistentVolume, PersistentVolumeClaim, CustomResourceDefinition
                  or object with helm.sh/resource-policy: keep from one, and to all others
                  whose status.draft.needs is AllowDeletions.
                type: boolean
              approver:
                description: approver is the caller's user name. Admission refuses
                  any other.
                maxLength: 512
                minLength: 1
                type: string
              automatic:
                description: |-
                  automatic marks the Approvals that the manager makes where no approver
                  is required. They never count toward a quorum.
                type: boolean
              batch:
                description: |-
                  batch ties it to the approver's Approvals of other subjects, so that their drafts
                  go in one commit. They wait for each other for 30 seconds at most.
                properties:
                  name:
                    description: name is the same in all of them.
                    maxLength: 63
                    minLength: 1
                    type: string
                  size:
                    description: size is their number.
                    format: int32
                    minimum: 2
                    type: integer
                required:
                - name
                - size
                type: object
              comment:
                description: comment is recorded in the commit and the locks.
                maxLength: 512
                minLength: 1
                type: string
              decision:
                default: Approve
                description: decision is Approve, or Reject, which vetoes the drafts.
                enum:
                - Approve
                - Reject
                type: string
              digest:
                description: |-
                  digest is the subject's status.plan.digest or status.draft.digest. The
                  decision covers those drafts and no later ones, on terms that are no looser.
                maxLength: 71
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              emergency:
                description: |-
                  emergency skips waves, windows and freezes, though never the quorum. It
                  takes the verb expedite on the subject, and a comment.
                type: boolean
              expiresAt:
                description: expiresAt ends the decision for the drafts that are not
                  in Git by then.
                format: date-time
                type: string
              groups:
                description: |-
                  groups are groups of the caller that a quorum asks for. Admission refuses
                  any that the caller is not in.
                items:
                  maxLength: 512
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              selector:
                description: selector limits the decision to the sites that had these
                  labels in the plan.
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
                          description: values are what In and NotIn compare the label
                            with.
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
              subject:
                description: subject is what the decision is about.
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
            required:
            - digest
            - subject
            type: object
            x-kubernetes-validations:
            - message: an Approval cannot be changed; delete it and make a new one
              rule: self == oldSelf
            - message: approver is required
              rule: has(self.approver) || has(self.automatic) && self.automatic
            - message: an automatic Approval cannot reject
              rule: '!(has(self.automatic) && self.automatic) || self.decision ==
                ''Approve'''
            - message: only an Approval of a set can have a selector
              rule: '!has(self.selector) || self.subject.kind == ''PackageVariantSet'''
            - message: an emergency takes the decision Approve, and a comment
              rule: '!(has(self.emergency) && self.emergency) || has(self.comment)
                && self.decision == ''Approve'''
          status:
            default:
              observedGeneration: -1
            description: ApprovalStatus says what has become of the drafts that an
              Approval covers.
            properties:
              change:
                description: |-
                  change says, for people, what the decision was about when the manager first saw it. It
                  leaves out the drafts that were in Git or approved by then.
                maxLength: 512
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
              counts:
                description: counts sorts the covered drafts by state.
                properties:
                  drafts:
                    description: drafts is the number of drafts that the digest covers.
                    format: int32
                    type: integer
                  outdated:
                    description: outdated drafts were replaced by later ones.
                    format: int32
                    type: integer
                  published:
                    description: published drafts are in Git.
                    format: int32
                    type: integer
                  released:
                    description: released drafts wait for their Repository's push.
                    format: int32
                    type: integer
                  scheduled:
                    description: scheduled drafts are approved, and wait for their
                      wave or window.
                    format: int32
                    type: integer
                  waiting:
                    description: waiting drafts lack their quorum, or are vetoed.
                    format: int32
                    type: integer
                required:
                - drafts
                - outdated
                - published
                - released
                - scheduled
                - waiting
                type: object
              covers:
                description: covers names the drafts and the terms that the decision
                  was made on.
                properties:
                  copies:
                    description: |-
                      copies is the number of ControllerRevisions that hold the plan between them,
                      so that it outlives the store.
                    format: int32
                    type: integer
                  digest:
                    description: digest names the plan in the store.
                    maxLength: 71
                    type: string
                required:
                - digest
                type: object
              lastHandledReconcileAt:
                description: |-
                  lastHandledReconcileAt is the last value of the annotation
                  reconcile.fluxcd.io/requestedAt that was served.
                maxLength: 256
                type: string
              loosened:
                description: |-
                  loosened names the first ten terms that now let more go than the approver was
                  shown. The Approval does not count for the drafts that they concern.
                items:
                  maxLength: 512
                  type: string
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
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
              recalledAt:
                description: recalledAt is when it last stopped releasing a draft
                  that was not in Git yet.
                format: date-time
                type: string
              release:
                description: release names the drafts that may go to Git now.
                properties:
                  digest:
                    description: digest names the release.
                    maxLength: 71
                    type: string
                required:
                - digest
                type: object
              spent:
                description: |-
                  spent is true once every draft is published or outdated, or at expiry. After recalledAt
                  it first waits six minutes for a push that may be under way. A spent Approval has no
                  further effect, and its status no longer changes.
                type: boolean
              unverified:
                description: |-
                  unverified is true if the admission policy did not check the approver, so that the
                  Approval does not count.
                type: boolean
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .status.spent
    - jsonPath: .spec.subject.name
    served: true
    storage: true
    subresources:
      status: {}
