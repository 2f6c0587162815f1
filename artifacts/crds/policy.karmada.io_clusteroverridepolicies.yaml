---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusteroverridepolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: ClusterOverridePolicy
    listKind: ClusterOverridePolicyList
    plural: clusteroverridepolicies
    shortNames:
    - cop
    singular: clusteroverridepolicy
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterOverridePolicy changes the copies that selected clusters
          get of cluster-scoped objects, or of objects in any namespace.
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
            description: Spec says which objects are changed, for which clusters,
              and how.
            properties:
              overrideRules:
                description: OverrideRules lists the changes, which are applied in
                  order.
                items:
                  description: OverrideRule is a change for some clusters.
                  properties:
                    overriders:
                      description: Overriders are the changes to make.
                      properties:
                        annotationsOverrider:
                          description: AnnotationsOverrider changes the object's own
                            annotations.
                          items:
                            description: MapOverrider changes labels or annotations.
                            properties:
                              operator:
                                description: Operator sets the keys (add), sets only
                                  those that exist (replace), or deletes them (remove).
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
                                description: ContainerName is the name of the container
                                  to change. It cannot be an init container.
                                type: string
                              operator:
                                description: Operator appends the values (add), or
                                  drops every item equal to one of them (remove).
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: Value lists the items to append or to
                                  remove.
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
                                description: ContainerName is the name of the container
                                  to change. It cannot be an init container.
                                type: string
                              operator:
                                description: Operator appends the values (add), or
                                  drops every item equal to one of them (remove).
                                enum:
                                - add
                                - remove
                                type: string
                              value:
                                description: Value lists the items to append or to
                                  remove.
                                items:
                                  type: string
                                type: array
                            required:
                            - containerName
                            - operator
                            type: object
                          type: array
                        fieldOverrider:
                          description: FieldOverrider patches a JSON or YAML document
                            that is held in a string field.
                          items:
                            description: FieldOverrider patches a document that is
                              held in a string field. Either json or yaml is set.
                            properties:
                              fieldPath:
                                description: FieldPath is a JSON pointer to the field
                                  that holds the document.
                                type: string
                              json:
                                description: JSON lists the operations to apply to
                                  a JSON document.
                                items:
                                  description: DocumentPatch is one operation on a
                                    document.
                                  properties:
                                    operator:
                                      description: Operator is the operation to apply
                                        at that path.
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
                                      description: Value is the value to add, or to
                                        replace the existing one with.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - operator
                                  - subPath
                                  type: object
                                type: array
                              yaml:
                                description: YAML lists the operations to apply to
                                  a YAML document. The result has sorted keys and
                                  no comments.
                                items:
                                  description: DocumentPatch is one operation on a
                                    document.
                                  properties:
                                    operator:
                                      description: Operator is the operation to apply
                                        at that path.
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
                                      description: Value is the value to add, or to
                                        replace the existing one with.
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
                                description: Component is the part of the image reference
                                  to change. Tag includes the digest.
                                enum:
                                - Registry
                                - Repository
                                - Tag
                                type: string
                              operator:
                                description: Operator appends to the component (add),
                                  sets it (replace) or clears it (remove).
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              predicate:
                                description: Predicate selects one image field, in
                                  any kind. If it is not set, every regular container
                                  of a built-in workload is changed.
                                properties:
                                  path:
                                    description: Path is a JSON pointer to the field
                                      that holds the image reference.
                                    type: string
                                required:
                                - path
                                type: object
                              value:
                                description: Value is the text to append or to set.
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
                                description: Operator sets the keys (add), sets only
                                  those that exist (replace), or deletes them (remove).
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
                          description: Plaintext applies JSON patch operations (RFC
                            6902) to the object. Missing parent fields are not created.
                          items:
                            description: PlaintextOverrider is one JSON patch operation.
                            properties:
                              operator:
                                description: Operator is the operation to apply at
                                  that path.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              path:
                                description: Path is a JSON pointer to the field to
                                  change.
                                type: string
                              value:
                                description: Value is the value to add, or to replace
                                  the existing one with.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - path
                            type: object
                          type: array
                      type: object
                    targetCluster:
                      description: TargetCluster selects the clusters to which the
                        rule applies. If it is not set, the rule applies to all.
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
                              description: MatchExpressions must all be satisfied.
                                The keys are provider, region and zone, and the operators
                                In and NotIn.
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
                description: Overriders, with targetCluster, is the older form of
                  a single rule. It cannot be combined with overrideRules.
                properties:
                  annotationsOverrider:
                    description: AnnotationsOverrider changes the object's own annotations.
                    items:
                      description: MapOverrider changes labels or annotations.
                      properties:
                        operator:
                          description: Operator sets the keys (add), sets only those
                            that exist (replace), or deletes them (remove).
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
                          description: ContainerName is the name of the container
                            to change. It cannot be an init container.
                          type: string
                        operator:
                          description: Operator appends the values (add), or drops
                            every item equal to one of them (remove).
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: Value lists the items to append or to remove.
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
                          description: ContainerName is the name of the container
                            to change. It cannot be an init container.
                          type: string
                        operator:
                          description: Operator appends the values (add), or drops
                            every item equal to one of them (remove).
                          enum:
                          - add
                          - remove
                          type: string
                        value:
                          description: Value lists the items to append or to remove.
                          items:
                            type: string
                          type: array
                      required:
                      - containerName
                      - operator
                      type: object
                    type: array
                  fieldOverrider:
                    description: FieldOverrider patches a JSON or YAML document that
                      is held in a string field.
                    items:
                      description: FieldOverrider patches a document that is held
                        in a string field. Either json or yaml is set.
                      properties:
                        fieldPath:
                          description: FieldPath is a JSON pointer to the field that
                            holds the document.
                          type: string
                        json:
                          description: JSON lists the operations to apply to a JSON
                            document.
                          items:
                            description: DocumentPatch is one operation on a document.
                            properties:
                              operator:
                                description: Operator is the operation to apply at
                                  that path.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: SubPath is a JSON pointer into the document.
                                type: string
                              value:
                                description: Value is the value to add, or to replace
                                  the existing one with.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - operator
                            - subPath
                            type: object
                          type: array
                        yaml:
                          description: YAML lists the operations to apply to a YAML
                            document. The result has sorted keys and no comments.
                          items:
                            description: DocumentPatch is one operation on a document.
                            properties:
                              operator:
                                description: Operator is the operation to apply at
                                  that path.
                                enum:
                                - add
                                - remove
                                - replace
                                type: string
                              subPath:
                                description: SubPath is a JSON pointer into the document.
                                type: string
                              value:
                                description: Value is the value to add, or to replace
                                  the existing one with.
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
                          description: Component is the part of the image reference
                            to change. Tag includes the digest.
                          enum:
                          - Registry
                          - Repository
                          - Tag
                          type: string
                        operator:
                          description: Operator appends to the component (add), sets
                            it (replace) or clears it (remove).
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        predicate:
                          description: Predicate selects one image field, in any kind.
                            If it is not set, every regular container of a built-in
                            workload is changed.
                          properties:
                            path:
                              description: Path is a JSON pointer to the field that
                                holds the image reference.
                              type: string
                          required:
                          - path
                          type: object
                        value:
                          description: Value is the text to append or to set.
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
                          description: Operator sets the keys (add), sets only those
                            that exist (replace), or deletes them (remove).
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
                    description: Plaintext applies JSON patch operations (RFC 6902)
                      to the object. Missing parent fields are not created.
                    items:
                      description: PlaintextOverrider is one JSON patch operation.
                      properties:
                        operator:
                          description: Operator is the operation to apply at that
                            path.
                          enum:
                          - add
                          - remove
                          - replace
                          type: string
                        path:
                          description: Path is a JSON pointer to the field to change.
                          type: string
                        value:
                          description: Value is the value to add, or to replace the
                            existing one with.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - operator
                      - path
                      type: object
                    type: array
                type: object
              resourceSelectors:
                description: ResourceSelectors select the objects to change. If the
                  list is empty, every object is selected.
                items:
                  description: ResourceSelector chooses objects of one kind.
                  properties:
                    apiVersion:
                      description: APIVersion is the API group and version of the
                        objects. Member clusters get them in this version.
                      type: string
                    kind:
                      description: Kind is the kind of the objects.
                      type: string
                    labelSelector:
                      description: LabelSelector selects objects by their labels.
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
                      description: Name selects a single object. If it is set, labelSelector
                        is ignored.
                      type: string
                    namespace:
                      description: Namespace limits the selection to one namespace.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  type: object
                type: array
              targetCluster:
                description: TargetCluster, with overriders, is the older form of
                  a single rule. It cannot be combined with overrideRules.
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
                        description: MatchExpressions must all be satisfied. The keys
                          are provider, region and zone, and the operators In and
                          NotIn.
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
