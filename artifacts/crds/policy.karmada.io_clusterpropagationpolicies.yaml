---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterpropagationpolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: ClusterPropagationPolicy
    listKind: ClusterPropagationPolicyList
    plural: clusterpropagationpolicies
    shortNames:
    - cpp
    singular: clusterpropagationpolicy
  scope: Cluster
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
        description: ClusterPropagationPolicy sends cluster-scoped objects, and objects
          of any namespace, to member clusters.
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
            description: Spec says which objects are propagated, and to which clusters.
            properties:
              activationPreference:
                description: ActivationPreference, if it is Lazy, delays the effect
                  of this policy on each object until that object next changes.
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
                        description: DecisionConditions say when an unhealthy workload
                          is moved.
                        properties:
                          tolerationSeconds:
                            default: 300
                            description: TolerationSeconds is how long a copy may
                              stay unhealthy before the workload is moved.
                            format: int32
                            type: integer
                        type: object
                      gracePeriodSeconds:
                        description: GracePeriodSeconds is the longest that the old
                          copy waits for its replacement to become healthy.
                        format: int32
                        type: integer
                      purgeMode:
                        default: Gracefully
                        description: |-
                          PurgeMode says when the old copy is deleted: before its replacement is created (Directly), once the replacement is
                          healthy (Gracefully), or Never.
                        enum:
                        - Directly
                        - Gracefully
                        - Never
                        - Immediately
                        - Graciously
                        type: string
                      statePreservation:
                        description: StatePreservation copies values from the old
                          copy's status into labels on the new copy.
                        properties:
                          rules:
                            description: Rules lists the values to preserve, one in
                              each rule.
                            items:
                              description: StatePreservationRule copies one value
                                from the old copy's status into a label.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the name of the label
                                    that holds the value on the new copy.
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
                        description: |-
                          PurgeMode says when the old copy is deleted: before its replacement is created (Directly) or once that is healthy
                          (Gracefully).
                        enum:
                        - Directly
                        - Gracefully
                        type: string
                      statePreservation:
                        description: StatePreservation copies values from the old
                          copy's status into labels on the new copy.
                        properties:
                          rules:
                            description: Rules lists the values to preserve, one in
                              each rule.
                            items:
                              description: StatePreservationRule copies one value
                                from the old copy's status into a label.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the name of the label
                                    that holds the value on the new copy.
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
                    description: ClusterAffinities are alternatives that are tried
                      in order. They cannot be combined with clusterAffinity.
                    items:
                      description: ClusterAffinityTerm is one named alternative in
                        clusterAffinities.
                      properties:
                        affinityName:
                          description: AffinityName names the term. It must be unique
                            within the policy.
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
                        overflowAffinities:
                          description: OverflowAffinities select further clusters,
                            which in order take the replicas that do not fit on this
                            term's clusters.
                          items:
                            description: OverflowAffinity is one named tier of extra
                              clusters.
                            properties:
                              affinityName:
                                description: AffinityName names the overflow tier.
                                  It must be unique within the term.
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
                                    description: MatchExpressions must all be satisfied.
                                      The keys are provider, region and zone, and
                                      the operators In and NotIn.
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
                    description: ClusterAffinity limits which clusters may be chosen.
                      If it is not set, every cluster may be.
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
                            description: MatchExpressions must all be satisfied. The
                              keys are provider, region and zone, and the operators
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
                  clusterTolerations:
                    description: ClusterTolerations allow clusters with matching taints
                      to be chosen.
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
                    description: ReplicaScheduling says how replicas are divided among
                      the clusters. If it is not set, every cluster runs all of them.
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
                        description: ReplicaSchedulingType is Duplicated to run all
                          replicas on each cluster, or Divided to split them among
                          the clusters.
                        enum:
                        - Duplicated
                        - Divided
                        type: string
                      weightPreference:
                        description: WeightPreference gives each cluster a weight.
                          If it is not set, all clusters have the same weight.
                        properties:
                          dynamicWeight:
                            description: DynamicWeight weights each cluster by the
                              number of replicas that fit in its available capacity.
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
                                  description: TargetCluster selects the clusters
                                    that get this weight.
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
                                          description: MatchExpressions must all be
                                            satisfied. The keys are provider, region
                                            and zone, and the operators In and NotIn.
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
                                  description: Weight is the weight of each selected
                                    cluster.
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
                    description: SpreadConstraints limit the number of clusters, regions,
                      zones, providers or label values that are used.
                    items:
                      description: SpreadConstraint limits the number of groups of
                        clusters that a workload uses.
                      properties:
                        maxGroups:
                          description: MaxGroups is the largest number of groups to
                            use. If it is not set, there is no limit.
                          type: integer
                        minGroups:
                          description: MinGroups is the smallest number of groups
                            to use. It defaults to 1.
                          type: integer
                        spreadByField:
                          description: SpreadByField groups clusters by a field. It
                            defaults to "cluster" unless spreadByLabel is set.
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
                      WhenUnschedulable applies while the placement cannot be satisfied. Copies on clusters that it no longer allows are
                      then left as they are (Hold, the default) or deleted (Delete).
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
                description: Preemption, if it is Always, lets this policy take over
                  objects that a lower-ranking policy has claimed.
                enum:
                - Always
                - Never
                type: string
              preserveResourcesOnDeletion:
                description: PreserveResourcesOnDeletion leaves a copy running on
                  its member, unmanaged, when it would otherwise be deleted.
                type: boolean
              priority:
                default: 0
                description: Priority decides among policies of one kind that select
                  an unclaimed object. The highest wins.
                format: int32
                type: integer
              propagateDeps:
                description: PropagateDeps also propagates the ConfigMaps, Secrets
                  and other objects that a selected object refers to.
                type: boolean
              resourceSelectors:
                description: ResourceSelectors select the objects to propagate. An
                  object has to match only one of them.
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
                minItems: 1
                type: array
              rollout:
                description: Rollout updates the clusters in stages. If it is not
                  set, a change goes to all clusters at once.
                properties:
                  maxFailures:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 0
                    description: |-
                      MaxFailures is how many clusters may fail without stopping the rollout: a number, or a percentage of the object's
                      clusters, rounded down.
                    x-kubernetes-int-or-string: true
                  onFailure:
                    default: Pause
                    description: |-
                      OnFailure says what happens when more than maxFailures clusters fail: they all stay as they are (Pause), or return
                      to the last fully rolled out revision (Rollback). The object on the hub is never changed.
                    enum:
                    - Pause
                    - Rollback
                    type: string
                  progressDeadline:
                    default: 10m
                    description: ProgressDeadline is how long an updated cluster may
                      be unhealthy before it counts as failed.
                    type: string
                  stages:
                    description: Stages run in order. A cluster belongs to the first
                      stage that selects it. The others form a last stage named "rest".
                    items:
                      description: RolloutStage is a group of clusters that must be
                        healthy at a revision before the next group gets it.
                      properties:
                        approval:
                          description: Approval makes the rollout wait for manual
                            approval after this stage.
                          type: boolean
                        clusters:
                          description: Clusters selects among the object's clusters.
                            If it is not set, the stage has all that no earlier stage
                            selects.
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
                                    The keys are provider, region and zone, and the
                                    operators In and NotIn.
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
                            MaxConcurrent is how many of the stage's clusters are updated at a time: a number, or a percentage of them, rounded
                            up. If it is not set, all are updated at once.
                          x-kubernetes-int-or-string: true
                        name:
                          description: Name identifies the stage. It must be unique
                            within the policy.
                          type: string
                        soak:
                          description: Soak is how long the stage must stay healthy
                            before the rollout continues.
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
                    description: PriorityClassName is the name of a priority class
                      on the hub.
                    type: string
                  priorityClassSource:
                    description: PriorityClassSource says which kind of priority class
                      the name refers to.
                    enum:
                    - KubePriorityClass
                    type: string
                required:
                - priorityClassName
                - priorityClassSource
                type: object
              schedulerName:
                default: default-scheduler
                description: SchedulerName names the scheduler that chooses the clusters.
                  The hub does so only for "default-scheduler".
                type: string
              suspension:
                description: Suspension stops changes from being dispatched to member
                  clusters.
                properties:
                  dispatching:
                    description: Dispatching, if it is true, suspends dispatching
                      to every cluster.
                    type: boolean
                  dispatchingOnClusters:
                    description: DispatchingOnClusters suspends dispatching to the
                      listed clusters only.
                    properties:
                      clusterNames:
                        description: ClusterNames lists the clusters to which dispatching
                          is suspended.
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
