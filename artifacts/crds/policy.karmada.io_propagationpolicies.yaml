---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: propagationpolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: PropagationPolicy
    listKind: PropagationPolicyList
    plural: propagationpolicies
    shortNames:
    - pp
    singular: propagationpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.conflictResolution
      name: Conflict-Resolution
      type: string
    - jsonPath: .spec.priority
      name: Priority
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: PropagationPolicy sends objects of its own namespace to member
          clusters.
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
            description: Spec says which objects go where.
            properties:
              activationPreference:
                description: ActivationPreference, when Lazy, makes edits of this
                  policy wait for the next change of each object.
                enum:
                - Lazy
                type: string
              association:
                description: Association is the older name of propagateDeps and has
                  no effect.
                type: boolean
              conflictResolution:
                default: Abort
                description: |-
                  ConflictResolution says what to do when a member already has an unmanaged object of the same name:
                  leave it alone (Abort) or adopt it in place (Overwrite).
                enum:
                - Abort
                - Overwrite
                type: string
              dependentOverrides:
                description: DependentOverrides names override policies that must
                  exist before this policy applies.
                items:
                  type: string
                type: array
              failover:
                description: Failover says when and how workloads leave a failing
                  cluster.
                properties:
                  application:
                    description: Application moves a workload off a cluster where
                      it stays unhealthy.
                    properties:
                      decisionConditions:
                        description: DecisionConditions say when to move.
                        properties:
                          tolerationSeconds:
                            default: 300
                            description: TolerationSeconds is how long it may stay
                              unhealthy.
                            format: int32
                            type: integer
                        type: object
                      gracePeriodSeconds:
                        description: GracePeriodSeconds bounds the wait for a healthy
                          replacement.
                        format: int32
                        type: integer
                      purgeMode:
                        default: Gracefully
                        description: PurgeMode says whether the old copy goes first
                          (Directly), once its replacement is healthy (Gracefully),
                          or Never.
                        enum:
                        - Directly
                        - Gracefully
                        - Never
                        - Immediately
                        - Graciously
                        type: string
                      statePreservation:
                        description: StatePreservation carries values from the old
                          copy's status to the new copy.
                        properties:
                          rules:
                            description: Rules each carry one value.
                            items:
                              description: StatePreservationRule carries one value.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the label on the
                                    new copy.
                                  type: string
                                jsonPath:
                                  description: JSONPath finds the value in the old
                                    copy's status.
                                  type: string
                              required:
                              - aliasLabelName
                              - jsonPath
                              type: object
                            type: array
                        required:
                        - rules
                        type: object
                    required:
                    - decisionConditions
                    type: object
                  cluster:
                    description: Cluster says how a workload leaves a cluster with
                      a NoExecute taint.
                    properties:
                      purgeMode:
                        default: Gracefully
                        description: PurgeMode says whether the old copy goes first
                          (Directly) or once its replacement is healthy (Gracefully).
                        enum:
                        - Directly
                        - Gracefully
                        type: string
                      statePreservation:
                        description: StatePreservation carries values from the old
                          copy's status to the new copy.
                        properties:
                          rules:
                            description: Rules each carry one value.
                            items:
                              description: StatePreservationRule carries one value.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the label on the
                                    new copy.
                                  type: string
                                jsonPath:
                                  description: JSONPath finds the value in the old
                                    copy's status.
                                  type: string
                              required:
                              - aliasLabelName
                              - jsonPath
                              type: object
                            type: array
                        required:
                        - rules
                        type: object
                    type: object
                type: object
              placement:
                description: Placement chooses the clusters and divides the replicas.
                properties:
                  clusterAffinities:
                    description: ClusterAffinities are alternatives to try in order.
                      They exclude clusterAffinity.
                    items:
                      description: ClusterAffinityTerm is one named alternative.
                      properties:
                        affinityName:
                          description: AffinityName is unique within the policy.
                          maxLength: 32
                          minLength: 1
                          type: string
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
                        overflowAffinities:
                          description: OverflowAffinities take, in order, the replicas
                            that do not fit this term's clusters.
                          items:
                            description: OverflowAffinity is one named tier of extra
                              clusters.
                            properties:
                              affinityName:
                                description: AffinityName is unique within the term.
                                maxLength: 32
                                minLength: 1
                                type: string
                              clusterNames:
                                description: ClusterNames selects clusters by name.
                                items:
                                  type: string
                                type: array
                              exclude:
                                description: Exclude names clusters that are never
                                  selected.
                                items:
                                  type: string
                                type: array
                              fieldSelector:
                                description: FieldSelector selects clusters by provider,
                                  region or zone.
                                properties:
                                  matchExpressions:
                                    description: MatchExpressions must all hold. Keys
                                      are provider, region and zone; operators are
                                      In and NotIn.
                                    items:
                                      description: |-
                                        A node selector requirement is a selector that contains values, a key, and an operator
                                        that relates the key and values.
                                      properties:
                                        key:
                                          description: The label key that the selector
                                            applies to.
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
                                description: LabelSelector selects clusters by their
                                  labels.
                                properties:
                                  matchExpressions:
                                    description: matchExpressions is a list of label
                                      selector requirements. The requirements are
                                      ANDed.
                                    items:
                                      description: |-
                                        A label selector requirement is a selector that contains values, a key, and an operator that
                                        relates the key and values.
                                      properties:
                                        key:
                                          description: key is the label key that the
                                            selector applies to.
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
                            required:
                            - affinityName
                            type: object
                          type: array
                      required:
                      - affinityName
                      type: object
                    type: array
                  clusterAffinity:
                    description: ClusterAffinity limits the choice of clusters. Without
                      it every cluster may be chosen.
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
                  clusterTolerations:
                    description: ClusterTolerations allow clusters with matching taints.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                  replicaScheduling:
                    description: ReplicaScheduling says how replicas are shared. Without
                      it every cluster gets the full count.
                    properties:
                      replicaDivisionPreference:
                        description: ReplicaDivisionPreference is Weighted (the default),
                          or Aggregated to use as few clusters as can hold the replicas.
                        enum:
                        - Aggregated
                        - Weighted
                        type: string
                      replicaSchedulingType:
                        default: Divided
                        description: ReplicaSchedulingType is Duplicated for the full
                          count on each cluster, or Divided for that count in total.
                        enum:
                        - Duplicated
                        - Divided
                        type: string
                      weightPreference:
                        description: WeightPreference gives the weights. Without it
                          all clusters weigh the same.
                        properties:
                          dynamicWeight:
                            description: DynamicWeight weighs each cluster by how
                              many replicas it has room for.
                            enum:
                            - AvailableReplicas
                            type: string
                          staticWeightList:
                            description: StaticWeightList gives each cluster the largest
                              weight that matches it. A cluster with none gets no
                              replicas.
                            items:
                              description: StaticWeight is the weight of some clusters.
                              properties:
                                targetCluster:
                                  description: TargetCluster selects the clusters.
                                  properties:
                                    clusterNames:
                                      description: ClusterNames selects clusters by
                                        name.
                                      items:
                                        type: string
                                      type: array
                                    exclude:
                                      description: Exclude names clusters that are
                                        never selected.
                                      items:
                                        type: string
                                      type: array
                                    fieldSelector:
                                      description: FieldSelector selects clusters
                                        by provider, region or zone.
                                      properties:
                                        matchExpressions:
                                          description: MatchExpressions must all hold.
                                            Keys are provider, region and zone; operators
                                            are In and NotIn.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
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
                                      description: LabelSelector selects clusters
                                        by their labels.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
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
                                weight:
                                  description: Weight is that of each of them.
                                  format: int64
                                  minimum: 1
                                  type: integer
                              required:
                              - targetCluster
                              - weight
                              type: object
                            type: array
                        type: object
                    type: object
                  spreadConstraints:
                    description: SpreadConstraints bound the number of clusters, regions,
                      zones, providers or label values used.
                    items:
                      description: SpreadConstraint bounds the number of groups of
                        clusters that a workload uses.
                      properties:
                        maxGroups:
                          description: MaxGroups is the most groups to use. Without
                            it there is no upper bound.
                          type: integer
                        minGroups:
                          description: MinGroups is the fewest groups to use, 1 by
                            default.
                          type: integer
                        spreadByField:
                          description: SpreadByField groups clusters by a field. It
                            is "cluster" when spreadByLabel is not set either.
                          enum:
                          - cluster
                          - region
                          - zone
                          - provider
                          type: string
                        spreadByLabel:
                          description: SpreadByLabel groups clusters by their value
                            for this label.
                          type: string
                      type: object
                    type: array
                  whenUnschedulable:
                    description: |-
                      WhenUnschedulable says what becomes of copies on clusters that the placement no longer allows, while it cannot
                      be met: they stay as they are (Hold, the default), or go (Delete).
                    enum:
                    - Hold
                    - Delete
                    type: string
                  workloadAffinity:
                    description: WorkloadAffinity keeps groups of workloads together
                      or apart.
                    properties:
                      affinity:
                        description: Affinity puts the workloads of a group on the
                          same clusters.
                        properties:
                          groupByLabelKey:
                            description: GroupByLabelKey is the label whose value
                              names a workload's group.
                            type: string
                        required:
                        - groupByLabelKey
                        type: object
                      antiAffinity:
                        description: AntiAffinity puts the workloads of a group on
                          different clusters.
                        properties:
                          groupByLabelKey:
                            description: GroupByLabelKey is the label whose value
                              names a workload's group.
                            type: string
                        required:
                        - groupByLabelKey
                        type: object
                    type: object
                type: object
              preemption:
                default: Never
                description: Preemption, when Always, lets this policy take objects
                  that a weaker policy has claimed.
                enum:
                - Always
                - Never
                type: string
              preserveResourcesOnDeletion:
                description: PreserveResourcesOnDeletion leaves a member's copy running,
                  unmanaged, where it would have been deleted.
                type: boolean
              priority:
                default: 0
                description: Priority decides among policies of one kind that select
                  an unclaimed object. The highest wins.
                format: int32
                type: integer
              propagateDeps:
                description: PropagateDeps also sends the ConfigMaps, Secrets and
                  other objects that a selected object uses.
                type: boolean
              resourceSelectors:
                description: ResourceSelectors choose the objects. One match is enough.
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
                minItems: 1
                type: array
              rollout:
                description: Rollout takes changes to the clusters in stages. Without
                  it, a change goes to all at once.
                properties:
                  maxFailures:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 0
                    description: |-
                      MaxFailures is how many clusters may fail while the rollout goes on: a number, or a percentage of the object's
                      clusters, rounded down.
                    x-kubernetes-int-or-string: true
                  onFailure:
                    default: Pause
                    description: |-
                      OnFailure says what happens when more fail: the clusters stay as they are (Pause), or all return to the last
                      revision that was rolled out in full (Rollback). The object on the hub is never changed.
                    enum:
                    - Pause
                    - Rollback
                    type: string
                  progressDeadline:
                    default: 10m
                    description: ProgressDeadline is how long an updated cluster may
                      be unhealthy before it has failed.
                    type: string
                  stages:
                    description: Stages run in order. A cluster is in the first that
                      selects it, and those in none form a last one, named "rest".
                    items:
                      description: RolloutStage is a group of clusters that must be
                        healthy at a revision before the next group gets it.
                      properties:
                        approval:
                          description: Approval makes the rollout wait for a person
                            after this stage.
                          type: boolean
                        clusters:
                          description: Clusters selects among the object's clusters.
                            Without it, the stage has all that earlier stages leave.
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
                                  description: MatchExpressions must all hold. Keys
                                    are provider, region and zone; operators are In
                                    and NotIn.
                                  items:
                                    description: |-
                                      A node selector requirement is a selector that contains values, a key, and an operator
                                      that relates the key and values.
                                    properties:
                                      key:
                                        description: The label key that the selector
                                          applies to.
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
                              description: LabelSelector selects clusters by their
                                labels.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                        maxConcurrent:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MaxConcurrent is how many of the stage's clusters are updated at a time: a number, or a percentage of them,
                            rounded up. Without it, all are.
                          x-kubernetes-int-or-string: true
                        name:
                          description: Name is unique within the policy.
                          type: string
                        soak:
                          description: Soak is how long the stage must stay healthy.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                type: object
              schedulePriority:
                description: SchedulePriority orders workloads that wait to be scheduled.
                properties:
                  priorityClassName:
                    description: PriorityClassName names the class on the hub.
                    type: string
                  priorityClassSource:
                    description: PriorityClassSource is the kind of class.
                    enum:
                    - KubePriorityClass
                    type: string
                required:
                - priorityClassName
                - priorityClassSource
                type: object
              schedulerName:
                default: default-scheduler
                description: SchedulerName says who fills in the bindings' clusters.
                  The hub does so only for "default-scheduler".
                type: string
              suspension:
                description: Suspension stops changes from reaching members.
                properties:
                  dispatching:
                    description: Dispatching suspends every cluster.
                    type: boolean
                  dispatchingOnClusters:
                    description: DispatchingOnClusters suspends some clusters.
                    properties:
                      clusterNames:
                        description: ClusterNames are the clusters.
                        items:
                          type: string
                        type: array
                    type: object
                type: object
            required:
            - resourceSelectors
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
