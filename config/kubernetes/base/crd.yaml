apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: overrides.usher.internal
spec:
  group: usher.internal
  scope: Cluster
  names: {kind: Override, plural: overrides, singular: override}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Valid, type: string, jsonPath: '.status.conditions[?(@.type=="Valid")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Valid")].reason'}
        - {name: Users, type: string, jsonPath: .spec.users}
        - {name: Selector, type: string, jsonPath: .spec.selector}
        - {name: Expires, type: string, jsonPath: .status.expiresAt}
        - {name: Hash, type: string, jsonPath: .status.hash}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - name: Message
          type: string
          priority: 1
          jsonPath: '.status.conditions[?(@.type=="Valid")].message'
      schema:
        openAPIV3Schema:
          description: A rule that blocks, caps or demotes clients of usher.
          type: object
          required: [spec]
          properties:
            spec:
              description: With neither users nor selector, the rule is for everyone.
              type: object
              # If the server dropped a misspelt or empty `users`, the rule would be for everyone.
              # Kept, it makes the rule invalid.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                users:
                  description: The names of the users that it is for.
                  type: array
                  nullable: true
                  items: {type: string}
                selector:
                  description: >-
                    A label selector over user, group, userAgent, verb, apiGroup, resource,
                    namespace and paged.
                  type: string
                  nullable: true
                priority:
                  description: Of the selectors that match a request, the highest applies.
                  type: integer
                ttl:
                  description: Its life from creation, such as 30m. Required with users or deny.
                  type: string
                deny:
                  description: Refuse everything, and end open watches.
                  type: boolean
                maxInFlight:
                  description: Requests at a time, on each replica.
                  type: integer
                  minimum: 1
                requestsPerSecond:
                  description: Requests a second, on each replica.
                  type: number
                maxWatches:
                  description: Open watches, on each replica.
                  type: integer
                  minimum: 1
                priorityLevel:
                  description: The level to queue in, whatever the FlowSchemas say.
                  type: string
                per:
                  description: One budget for all that match, which is the default, or one for each user.
                  type: string
                  enum: [rule, user]
            status:
              type: object
              properties:
                hash: {type: string}
                expiresAt: {type: string}
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64}
