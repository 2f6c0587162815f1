---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: overridepolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: OverridePolicy
    listKind: OverridePolicyList
    plural: overridepolicies
    shortNames:
    - op
    singular: overridepolicy
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OverridePolicy changes objects of its own namespace on their
          way to some clusters.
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
            description: Spec says which objects change, where and how.
            properties:
              overrideRules:
                description: OverrideRules are applied in order.
                items:
                  description: OverrideRule is a change for some clusters.
                  properties:
                    overriders:
                      description: Overriders are the change.
                      properties:
                        annotationsOverrider:
                          description: AnnotationsOverrider changes the object's own
                            annotations.
                          items:
                            description: MapOverrider changes labels or annotations.
                            properties:
                              operator:
                                description: Operator sets the keys (add), sets those
                                  that exist (replace), or removes them.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              value:
                                additionalProperties:
                                  type: string
                                description: Value holds the keys and their values.
                                type: object
                            required:
                            - operator
                            - value
                            type: object
                          type: array
                        argsOverrider:
                          description: ArgsOverrider changes a container's args.
                          items:
                            description: ListOverrider changes a container's command
                              or args.
                            properties:
                              containerName:
                                description: ContainerName names a regular container.
                                type: string
                              operator:
                                description: Operator appends the values (add), or
                                  drops every item equal to one of them (remove).
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: Value holds the items.
                                items:
                                  type: string
                                type: array
                            required:
                            - containerName
                            - operator
                            type: object
                          type: array
                        commandOverrider:
                          description: CommandOverrider changes a container's command.
                          items:
                            description: ListOverrider changes a container's command
                              or args.
                            properties:
                              containerName:
                                description: ContainerName names a regular container.
                                type: string
                              operator:
                                description: Operator appends the values (add), or
                                  drops every item equal to one of them (remove).
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: Value holds the items.
                                items:
                                  type: string
                                type: array
                            required:
                            - containerName
                            - operator
                            type: object
                          type: array
                        fieldOverrider:
                          description: FieldOverrider patches JSON or YAML that is
                            held in a string.
                          items:
                            description: FieldOverrider patches a document that is
                              held in a string. It has either json or yaml.
                            properties:
                              fieldPath:
                                description: FieldPath is a JSON pointer to the string.
                                type: string
                              json:
                                description: JSON patches a JSON document.
                                items:
                                  description: DocumentPatch is one operation on a
                                    document.
                                  properties:
                                    operator:
                                      description: Operator is what to do there.
                                      enum:
                                      - add
                                      - remove
                                      - replace
                                      type: string
                                    subPath:
                                      description: SubPath is a JSON pointer into
                                        the document.
                                      type: string
                                    value:
                                      description: Value to add, or to replace with.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - operator
                                  - subPath
                                  type: object
                                type: array
                              yaml:
                                description: YAML patches a YAML document. Its keys
                                  come out sorted, and its comments are lost.
                                items:
                                  description: DocumentPatch is one operation on a
                                    document.
                                  properties:
                                    operator:
                                      description: Operator is what to do there.
                                      enum:
                                      - add
                                      - remove
                                      - replace
                                      type: string
                                    subPath:
                                      description: SubPath is a JSON pointer into
                                        the document.
                                      type: string
                                    value:
                                      description: Value to add, or to replace with.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - operator
                                  - subPath
                                  type: object
                                type: array
                            required:
                            - fieldPath
                            type: object
                          type: array
                        imageOverrider:
                          description: ImageOverrider changes parts of image references.
                          items:
                            description: ImageOverrider changes one part of image
                              references.
                            properties:
                              component:
                                description: Component is the part to change. Tag
                                  covers a digest too.
                                enum:
                                - Registry
                                - Repository
                                - Tag
                                type: string
                              operator:
                                description: Operator appends to the part (add), sets
                                  it (replace) or clears it (remove).
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              predicate:
                                description: Predicate points at one image, in any
                                  kind. Without it, every regular container of a built-in
                                  workload changes.
                                properties:
                                  path:
                                    description: Path is a JSON pointer to a string.
                                    type: string
                                required:
                                - path
                                type: object
                              value:
                                description: Value to append or set.
                                type: string
                            required:
                            - component
                            - operator
                            type: object
                          type: array
                        labelsOverrider:
                          description: LabelsOverrider changes the object's own labels.
                          items:
                            description: MapOverrider changes labels or annotations.
                            properties:
                              operator:
                                description: Operator sets the keys (add), sets those
                                  that exist (replace), or removes them.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              value:
                                additionalProperties:
                                  type: string
                                description: Value holds the keys and their values.
                                type: object
                            required:
                            - operator
                            - value
                            type: object
                          type: array
                        plaintext:
                          description: Plaintext patches the whole object, as in RFC
                            6902. Missing parents are not created.
                          items:
                            description: PlaintextOverrider is one JSON patch operation.
                            properties:
                              operator:
                                description: Operator is what to do there.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              path:
                                description: Path is a JSON pointer.
                                type: string
                              value:
                                description: Value to add, or to replace with.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - path
                            type: object
                          type: array
                      type: object
                    targetCluster:
                      description: TargetCluster selects the clusters. Without it
                        the rule is for all.
                      properties:
                        clusterNames:
                          description: ClusterNames selects clusters by name.
                          items:
                            type: string
                          type: array
                        exclude:
                          description: Exclude names clusters that are never selected.
                          items:
                            type: string
                          type: array
                        fieldSelector:
                          description: FieldSelector selects clusters by provider,
                            region or zone.
                          properties:
                            matchExpressions:
                              description: MatchExpressions must all hold. Keys are
                                provider, region and zone; operators are In and NotIn.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                          type: object
                        labelSelector:
                          description: LabelSelector selects clusters by their labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - overriders
                  type: object
                type: array
              overriders:
                description: Overriders and targetCluster are the older form of a
                  single rule. They exclude overrideRules.
                properties:
                  annotationsOverrider:
                    description: AnnotationsOverrider changes the object's own annotations.
                    items:
                      description: MapOverrider changes labels or annotations.
                      properties:
                        operator:
                          description: Operator sets the keys (add), sets those that
                            exist (replace), or removes them.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        value:
                          additionalProperties:
                            type: string
                          description: Value holds the keys and their values.
                          type: object
                      required:
                      - operator
                      - value
                      type: object
                    type: array
                  argsOverrider:
                    description: ArgsOverrider changes a container's args.
                    items:
                      description: ListOverrider changes a container's command or
                        args.
                      properties:
                        containerName:
                          description: ContainerName names a regular container.
                          type: string
                        operator:
                          description: Operator appends the values (add), or drops
                            every item equal to one of them (remove).
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: Value holds the items.
                          items:
                            type: string
                          type: array
                      required:
                      - containerName
                      - operator
                      type: object
                    type: array
                  commandOverrider:
                    description: CommandOverrider changes a container's command.
                    items:
                      description: ListOverrider changes a container's command or
                        args.
                      properties:
                        containerName:
                          description: ContainerName names a regular container.
                          type: string
                        operator:
                          description: Operator appends the values (add), or drops
                            every item equal to one of them (remove).
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: Value holds the items.
                          items:
                            type: string
                          type: array
                      required:
                      - containerName
                      - operator
                      type: object
                    type: array
                  fieldOverrider:
                    description: FieldOverrider patches JSON or YAML that is held
                      in a string.
                    items:
                      description: FieldOverrider patches a document that is held
                        in a string. It has either json or yaml.
                      properties:
                        fieldPath:
                          description: FieldPath is a JSON pointer to the string.
                          type: string
                        json:
                          description: JSON patches a JSON document.
                          items:
                            description: DocumentPatch is one operation on a document.
                            properties:
                              operator:
                                description: Operator is what to do there.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: SubPath is a JSON pointer into the document.
                                type: string
                              value:
                                description: Value to add, or to replace with.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - subPath
                            type: object
                          type: array
                        yaml:
                          description: YAML patches a YAML document. Its keys come
                            out sorted, and its comments are lost.
                          items:
                            description: DocumentPatch is one operation on a document.
                            properties:
                              operator:
                                description: Operator is what to do there.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: SubPath is a JSON pointer into the document.
                                type: string
                              value:
                                description: Value to add, or to replace with.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - subPath
                            type: object
                          type: array
                      required:
                      - fieldPath
                      type: object
                    type: array
                  imageOverrider:
                    description: ImageOverrider changes parts of image references.
                    items:
                      description: ImageOverrider changes one part of image references.
                      properties:
                        component:
                          description: Component is the part to change. Tag covers
                            a digest too.
                          enum:
                          - Registry
                          - Repository
                          - Tag
                          type: string
                        operator:
                          description: Operator appends to the part (add), sets it
                            (replace) or clears it (remove).
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        predicate:
                          description: Predicate points at one image, in any kind.
                            Without it, every regular container of a built-in workload
                            changes.
                          properties:
                            path:
                              description: Path is a JSON pointer to a string.
                              type: string
                          required:
                          - path
                          type: object
                        value:
                          description: Value to append or set.
                          type: string
                      required:
                      - component
                      - operator
                      type: object
                    type: array
                  labelsOverrider:
                    description: LabelsOverrider changes the object's own labels.
                    items:
                      description: MapOverrider changes labels or annotations.
                      properties:
                        operator:
                          description: Operator sets the keys (add), sets those that
                            exist (replace), or removes them.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        value:
                          additionalProperties:
                            type: string
                          description: Value holds the keys and their values.
                          type: object
                      required:
                      - operator
                      - value
                      type: object
                    type: array
                  plaintext:
                    description: Plaintext patches the whole object, as in RFC 6902.
                      Missing parents are not created.
                    items:
                      description: PlaintextOverrider is one JSON patch operation.
                      properties:
                        operator:
                          description: Operator is what to do there.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        path:
                          description: Path is a JSON pointer.
                          type: string
                        value:
                          description: Value to add, or to replace with.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - operator
                      - path
                      type: object
                    type: array
                type: object
              resourceSelectors:
                description: ResourceSelectors choose the objects. Without any, every
                  object is chosen.
                items:
                  description: ResourceSelector chooses objects of one kind.
                  properties:
                    apiVersion:
                      description: APIVersion of the objects. Members get them in
                        this version.
                      type: string
                    kind:
                      description: Kind of the objects.
                      type: string
                    labelSelector:
                      description: LabelSelector chooses objects by their labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    name:
                      description: Name chooses one object. With a name, labelSelector
                        is ignored.
                      type: string
                    namespace:
                      description: Namespace limits the choice to one namespace.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  type: object
                type: array
              targetCluster:
                description: TargetCluster and overriders are the older form of a
                  single rule. They exclude overrideRules.
                properties:
                  clusterNames:
                    description: ClusterNames selects clusters by name.
                    items:
                      type: string
                    type: array
                  exclude:
                    description: Exclude names clusters that are never selected.
                    items:
                      type: string
                    type: array
                  fieldSelector:
                    description: FieldSelector selects clusters by provider, region
                      or zone.
                    properties:
                      matchExpressions:
                        description: MatchExpressions must all hold. Keys are provider,
                          region and zone; operators are In and NotIn.
                        items:
                          description: |-
                            A node selector requirement is a selector that contains values, a key, and an operator
                            that relates the key and values.
                          properties:
                            key:
                              description: The label key that the selector applies
                                to.
                              type: string
                            operator:
                              description: |-
                                Represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                              type: string
                            values:
                              description: |-
                                An array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. If the operator is Gt or Lt, the values
                                array must have a single element, which will be interpreted as an integer.
                                This array is replaced during a strategic merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                    type: object
                  labelSelector:
                    description: LabelSelector selects clusters by their labels.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
