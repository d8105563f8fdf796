apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.data.example.com
spec:
  group: data.example.com
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [engine, version, storage]
              x-kubernetes-validations:
                - {rule: self.minReplicas <= self.replicas, message: replicas must reach minReplicas}
                - {rule: "!has(oldSelf.backup) || has(self.backup)", message: backups cannot be turned off}
              properties:
                engine:
                  type: string
                  enum: [Postgres, MySQL]
                  x-kubernetes-validations: [{rule: self == oldSelf, message: engine is immutable}]
                version: {type: string, pattern: '^[0-9]+\.[0-9]+$', maxLength: 16}
                replicas: {type: integer, format: int32, minimum: 1, maximum: 9, default: 1}
                minReplicas: {type: integer, minimum: 0, default: 2}
                paused: {type: boolean, default: false}
                cacheRatio: {type: number, minimum: 0, maximum: 1}
                maxUnavailable: {x-kubernetes-int-or-string: true}
                comment: {type: string, nullable: true}
                expires: {type: string, format: date-time}
                storage:
                  type: object
                  required: [gigabytes]
                  properties:
                    gigabytes:
                      type: integer
                      x-kubernetes-validations: [{rule: self >= oldSelf, message: storage cannot shrink}]
                    class:
                      type: string
                      default: standard
                      maxLength: 63
                      x-kubernetes-validations: [{rule: self == oldSelf, message: class is immutable}]
                backup:
                  type: object
                  required: [every]
                  properties:
                    every:
                      type: string
                      maxLength: 16
                      x-kubernetes-validations: [{rule: duration(self) >= duration('1h')}]
                    target: {type: string, format: uri}
                users:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1, maxLength: 32, pattern: '^[a-z][a-z0-9-]*$'}
                      uid:
                        type: integer
                        x-kubernetes-validations: [{rule: self == oldSelf, message: uid is immutable}]
                      access: {type: string, enum: [Read, Write, Admin], default: Read}
                listeners:
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: {type: integer, minimum: 1, maximum: 65535}
                      protocol: {type: string, enum: [TCP, UDP], default: TCP}
                allowedNetworks:
                  type: array
                  x-kubernetes-list-type: set
                  items: {type: string, format: cidr}
                parameters:
                  type: object
                  maxProperties: 4
                  additionalProperties: {type: string, maxLength: 64}
                tuning: {type: object, x-kubernetes-preserve-unknown-fields: true}
                extra: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                phase: {type: string}
