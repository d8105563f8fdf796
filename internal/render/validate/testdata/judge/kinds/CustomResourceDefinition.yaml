apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: caches.data.example.com
  labels: {app: cache-operator}
spec:
  group: data.example.com
  scope: Namespaced
  names:
    kind: Cache
    listKind: CacheList
    plural: caches
    singular: cache
    shortNames: [cch]
    categories: [data]
  conversion: {strategy: None}
  versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: Use v1.
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      selectableFields: [{jsonPath: .spec.eviction}]
      additionalPrinterColumns:
        - {name: Replicas, type: integer, jsonPath: .spec.replicas, priority: 1}
      schema:
        openAPIV3Schema:
          type: object
          description: A Cache keeps hot keys in memory.
          properties:
            spec:
              type: object
              required: [eviction]
              x-kubernetes-validations:
                - {rule: self.replicas % 2 == 1, message: replicas must be odd}
              properties:
                replicas: {type: integer, format: int32, minimum: 1, default: 3}
                eviction: {type: string, enum: [Oldest, Rarest]}
                shards:
                  type: array
                  maxItems: 16
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, pattern: '^[a-z]+$', maxLength: 20}
            status:
              type: object
              properties:
                replicas: {type: integer}
