---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: withdrawals.flotilla.dev
spec:
  group: flotilla.dev
  names:
    kind: Withdrawal
    listKind: WithdrawalList
    plural: withdrawals
    singular: withdrawal
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.resource.kind
      name: Kind
      type: string
    - jsonPath: .spec.resource.namespace
      name: Object-Namespace
      type: string
    - jsonPath: .spec.resource.name
      name: Object-Name
      type: string
    - jsonPath: .spec.entries[*].cluster
      name: Waiting-For
      type: string
    - jsonPath: .spec.entries[*].cause
      name: Cause
      type: string
    - jsonPath: .spec.entries[*].retained
      name: Retained
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Withdrawal names the copies of one object that members still have to remove, or have retained. The hub writes it
          before a binding stops wanting a copy, and deletes it when no such copy is left.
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
            description: Spec names the object and its copies.
            properties:
              entries:
                description: Entries are the copies, oldest first.
                items:
                  description: WithdrawalEntry is one copy to remove.
                  properties:
                    bindingGeneration:
                      description: BindingGeneration is that binding's generation
                        when the entry was written.
                      format: int64
                      type: integer
                    bindingUID:
                      description: BindingUID is the binding that last wanted the
                        copy. An automatic namespace has none.
                      type: string
                    cause:
                      description: Cause is why the copy is no longer wanted. Only
                        TemplateDeleted lets data go.
                      type: string
                    cluster:
                      description: Cluster that has the copy.
                      type: string
                    clusterUID:
                      description: ClusterUID ties the entry to one joining of that
                        cluster.
                      type: string
                    exclusive:
                      description: Exclusive is set if the copy's replacement waits
                        until the copy's pods are gone.
                      type: boolean
                    orphanPods:
                      description: OrphanPods deletes the copy and leaves its pods,
                        as the deletion of its template asked.
                      type: boolean
                    preserve:
                      description: Preserve releases the copy instead of deleting
                        it.
                      type: boolean
                    protected:
                      description: Protected is set if the template had the label
                        deletion-protected, which may not have reached the copy.
                      type: boolean
                    prune:
                      description: Prune deletes a retained copy with all that it
                        holds. karmadactl prune sets it.
                      type: boolean
                    retained:
                      description: Retained is the reason. It is empty if the copy
                        was not retained.
                      type: string
                    running:
                      description: Running is set if the retained copy may still run
                        pods.
                      type: boolean
                    templateUID:
                      description: TemplateUID is the object that the copy was made
                        from. A copy of any other is left alone.
                      type: string
                    withdrawnEarlier:
                      description: WithdrawnEarlier is set if the template was deleted
                        after the copy had been withdrawn for another cause.
                      type: boolean
                  required:
                  - cluster
                  - clusterUID
                  - templateUID
                  type: object
                type: array
              lastPlacement:
                description: LastPlacement lets a binding that was deleted while its
                  template lives come back as it was.
                properties:
                  appliedPlacement:
                    description: AppliedPlacement is its policy.karmada.io/applied-placement
                      annotation.
                    type: string
                  clusters:
                    description: Clusters is its spec.clusters.
                    items:
                      description: TargetCluster is one cluster's share.
                      properties:
                        completions:
                          description: Completions is its share of a divided Job's
                            completions. Members cannot change it, so it is set once.
                          format: int32
                          type: integer
                        name:
                          description: Name of the cluster.
                          type: string
                        replicas:
                          description: Replicas that it runs. For a Job this is the
                            parallelism.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    type: array
                  retired:
                    description: Retired is its spec.retired.
                    properties:
                      completedIndexes:
                        description: CompletedIndexes are those of an unfinished Indexed
                          Job, which its next copy starts with. Succeeded leaves them
                          out.
                        type: string
                      failed:
                        description: Failed pods.
                        format: int32
                        type: integer
                      succeeded:
                        description: Succeeded pods.
                        format: int32
                        type: integer
                    type: object
                  rollout:
                    description: Rollout is its spec.rollout.
                    properties:
                      approved:
                        description: Approved is true once a person has approved that
                          stage.
                        type: boolean
                      failed:
                        description: Failed names the clusters that have failed at
                          the last revision.
                        items:
                          type: string
                        type: array
                      healthySince:
                        description: HealthySince starts the stage's soak.
                        format: date-time
                        type: string
                      message:
                        description: Message says why it has stopped or was rolled
                          back.
                        type: string
                      phase:
                        description: Phase is that of the last revision's rollout.
                        type: string
                      refusal:
                        description: Refusal says why that request was not carried
                          out.
                        type: string
                      request:
                        description: Request is the last value of the object's flotilla.dev/rollout-request
                          label that the hub has answered.
                        type: string
                      revisions:
                        description: Revisions are the object's, oldest first. The
                          last is the object as it is on the hub.
                        items:
                          description: Revision is one version of an object and of
                            its overrides, whatever its scale.
                          properties:
                            clusters:
                              description: Clusters get this revision in place of
                                the stable one.
                              items:
                                type: string
                              type: array
                            createdAt:
                              description: CreatedAt is when it got its number.
                              format: date-time
                              type: string
                            hash:
                              description: Hash identifies the content. It is empty
                                for what the clusters had before the hub kept revisions.
                              type: string
                            number:
                              description: Number grows with each change. Content
                                that comes back gets a new one.
                              format: int64
                              type: integer
                            outcome:
                              description: Outcome is how its rollout ended. The last
                                revision has none.
                              type: string
                            templateGeneration:
                              description: TemplateGeneration is the last generation
                                of the object that had this content.
                              format: int64
                              type: integer
                          required:
                          - createdAt
                          - number
                          type: object
                        minItems: 1
                        type: array
                      stable:
                        description: Stable is the number of the revision on every
                          cluster that no revision lists.
                        format: int64
                        type: integer
                      stage:
                        description: Stage names the one that has been reached.
                        type: string
                      stages:
                        description: Stages are the policy's, with the object's clusters.
                          A complete rollout has none.
                        items:
                          description: RolloutStage is a stage as it applies to one
                            object.
                          properties:
                            clusters:
                              description: Clusters of the object that are in it.
                              items:
                                type: string
                              type: array
                            name:
                              description: Name of the stage.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      waitingSince:
                        description: WaitingSince starts the progress deadline of
                          the updated clusters that are not healthy.
                        format: date-time
                        type: string
                    required:
                    - phase
                    - revisions
                    - stable
                    type: object
                  spec:
                    description: Spec holds the content and the policy's settings
                      that it had accepted, and how far its copies had run.
                    properties:
                      clusters:
                        description: Clusters is the scheduler's result.
                        items:
                          description: TargetCluster is one cluster's share.
                          properties:
                            completions:
                              description: Completions is its share of a divided Job's
                                completions. Members cannot change it, so it is set
                                once.
                              format: int32
                              type: integer
                            name:
                              description: Name of the cluster.
                              type: string
                            replicas:
                              description: Replicas that it runs. For a Job this is
                                the parallelism.
                              format: int32
                              type: integer
                          required:
                          - name
                          type: object
                        type: array
                      components:
                        description: Components replace replicas for a workload with
                          several pod templates.
                        items:
                          description: Component is one pod template of a workload
                            that has several.
                          properties:
                            name:
                              description: Name of the component.
                              maxLength: 32
                              type: string
                            replicaRequirements:
                              description: ReplicaRequirements is what each of them
                                needs.
                              properties:
                                nodeClaim:
                                  description: NodeClaim limits the nodes that it
                                    can run on.
                                  properties:
                                    hardNodeAffinity:
                                      description: HardNodeAffinity is the pod's required
                                        node affinity.
                                      properties:
                                        nodeSelectorTerms:
                                          description: Required. A list of node selector
                                            terms. The terms are ORed.
                                          items:
                                            description: |-
                                              A null or empty node selector term matches no objects. The requirements of
                                              them are ANDed.
                                              The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                            properties:
                                              matchExpressions:
                                                description: A list of node selector
                                                  requirements by node's labels.
                                                items:
                                                  description: |-
                                                    A node selector requirement is a selector that contains values, a key, and an operator
                                                    that relates the key and values.
                                                  properties:
                                                    key:
                                                      description: The label key that
                                                        the selector applies to.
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
                                                x-kubernetes-list-type: atomic
                                              matchFields:
                                                description: A list of node selector
                                                  requirements by node's fields.
                                                items:
                                                  description: |-
                                                    A node selector requirement is a selector that contains values, a key, and an operator
                                                    that relates the key and values.
                                                  properties:
                                                    key:
                                                      description: The label key that
                                                        the selector applies to.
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
                                                x-kubernetes-list-type: atomic
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      required:
                                      - nodeSelectorTerms
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    nodeSelector:
                                      additionalProperties:
                                        type: string
                                      description: NodeSelector is that of the pod.
                                      type: object
                                    tolerations:
                                      description: Tolerations are those of the pod.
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
                                  type: object
                                priorityClassName:
                                  description: PriorityClassName is that of the pod.
                                  type: string
                                resourceRequest:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  description: ResourceRequest is the total of its
                                    requests.
                                  type: object
                              type: object
                            replicas:
                              description: Replicas of the component.
                              format: int32
                              type: integer
                          required:
                          - name
                          - replicas
                          type: object
                        type: array
                      conflictResolution:
                        default: Abort
                        description: ConflictResolution is copied from the policy.
                        enum:
                        - Abort
                        - Overwrite
                        type: string
                      failover:
                        description: Failover is copied from the policy.
                        properties:
                          application:
                            description: Application moves a workload off a cluster
                              where it stays unhealthy.
                            properties:
                              decisionConditions:
                                description: DecisionConditions say when to move.
                                properties:
                                  tolerationSeconds:
                                    default: 300
                                    description: TolerationSeconds is how long it
                                      may stay unhealthy.
                                    format: int32
                                    type: integer
                                type: object
                              gracePeriodSeconds:
                                description: GracePeriodSeconds bounds the wait for
                                  a healthy replacement.
                                format: int32
                                type: integer
                              purgeMode:
                                default: Gracefully
                                description: PurgeMode says whether the old copy goes
                                  first (Directly), once its replacement is healthy
                                  (Gracefully), or Never.
                                enum:
                                - Directly
                                - Gracefully
                                - Never
                                - Immediately
                                - Graciously
                                type: string
                              statePreservation:
                                description: StatePreservation carries values from
                                  the old copy's status to the new copy.
                                properties:
                                  rules:
                                    description: Rules each carry one value.
                                    items:
                                      description: StatePreservationRule carries one
                                        value.
                                      properties:
                                        aliasLabelName:
                                          description: AliasLabelName is the label
                                            on the new copy.
                                          type: string
                                        jsonPath:
                                          description: JSONPath finds the value in
                                            the old copy's status.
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
                            description: Cluster says how a workload leaves a cluster
                              with a NoExecute taint.
                            properties:
                              purgeMode:
                                default: Gracefully
                                description: PurgeMode says whether the old copy goes
                                  first (Directly) or once its replacement is healthy
                                  (Gracefully).
                                enum:
                                - Directly
                                - Gracefully
                                type: string
                              statePreservation:
                                description: StatePreservation carries values from
                                  the old copy's status to the new copy.
                                properties:
                                  rules:
                                    description: Rules each carry one value.
                                    items:
                                      description: StatePreservationRule carries one
                                        value.
                                      properties:
                                        aliasLabelName:
                                          description: AliasLabelName is the label
                                            on the new copy.
                                          type: string
                                        jsonPath:
                                          description: JSONPath finds the value in
                                            the old copy's status.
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
                      gracefulEvictionTasks:
                        description: GracefulEvictionTasks are clusters that the workload
                          is leaving.
                        items:
                          description: GracefulEvictionTask is a cluster that a workload
                            is leaving.
                          properties:
                            clustersBeforeFailover:
                              description: ClustersBeforeFailover were the workload's
                                clusters at that time.
                              items:
                                type: string
                              type: array
                            creationTimestamp:
                              description: CreationTimestamp is when a replacement
                                was scheduled. The grace period starts then.
                              format: date-time
                              type: string
                            fromCluster:
                              description: FromCluster is the cluster.
                              type: string
                            gracePeriodSeconds:
                              description: GracePeriodSeconds bounds the wait for
                                a healthy replacement.
                              format: int32
                              type: integer
                            message:
                              description: Message gives the details.
                              maxLength: 1024
                              type: string
                            preservedLabelState:
                              additionalProperties:
                                type: string
                              description: PreservedLabelState holds labels for the
                                replacement.
                              type: object
                            producer:
                              description: Producer is the controller that evicted.
                              type: string
                            purgeMode:
                              description: PurgeMode says when its copy is deleted.
                              enum:
                              - Immediately
                              - Directly
                              - Graciously
                              - Gracefully
                              - Never
                              type: string
                            reason:
                              description: Reason for the eviction, in one word.
                              maxLength: 32
                              minLength: 1
                              pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                              type: string
                            replicas:
                              description: Replicas that it ran.
                              format: int32
                              type: integer
                            suppressDeletion:
                              description: SuppressDeletion keeps the copy while true.
                              type: boolean
                          required:
                          - fromCluster
                          - producer
                          - reason
                          type: object
                        type: array
                      placement:
                        description: Placement is copied from the policy.
                        properties:
                          clusterAffinities:
                            description: ClusterAffinities are alternatives to try
                              in order. They exclude clusterAffinity.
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
                                      description: MatchExpressions must all hold.
                                        Keys are provider, region and zone; operators
                                        are In and NotIn.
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
                                            description: key is the label key that
                                              the selector applies to.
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
                                  description: OverflowAffinities take, in order,
                                    the replicas that do not fit this term's clusters.
                                  items:
                                    description: OverflowAffinity is one named tier
                                      of extra clusters.
                                    properties:
                                      affinityName:
                                        description: AffinityName is unique within
                                          the term.
                                        maxLength: 32
                                        minLength: 1
                                        type: string
                                      clusterNames:
                                        description: ClusterNames selects clusters
                                          by name.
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
                                            description: MatchExpressions must all
                                              hold. Keys are provider, region and
                                              zone; operators are In and NotIn.
                                            items:
                                              description: |-
                                                A node selector requirement is a selector that contains values, a key, and an operator
                                                that relates the key and values.
                                              properties:
                                                key:
                                                  description: The label key that
                                                    the selector applies to.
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
                                              of label selector requirements. The
                                              requirements are ANDed.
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
                                    required:
                                    - affinityName
                                    type: object
                                  type: array
                              required:
                              - affinityName
                              type: object
                            type: array
                          clusterAffinity:
                            description: ClusterAffinity limits the choice of clusters.
                              Without it every cluster may be chosen.
                            properties:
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
                            type: object
                          clusterTolerations:
                            description: ClusterTolerations allow clusters with matching
                              taints.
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
                            description: ReplicaScheduling says how replicas are shared.
                              Without it every cluster gets the full count.
                            properties:
                              replicaDivisionPreference:
                                description: ReplicaDivisionPreference is Weighted
                                  (the default), or Aggregated to use as few clusters
                                  as can hold the replicas.
                                enum:
                                - Aggregated
                                - Weighted
                                type: string
                              replicaSchedulingType:
                                default: Divided
                                description: ReplicaSchedulingType is Duplicated for
                                  the full count on each cluster, or Divided for that
                                  count in total.
                                enum:
                                - Duplicated
                                - Divided
                                type: string
                              weightPreference:
                                description: WeightPreference gives the weights. Without
                                  it all clusters weigh the same.
                                properties:
                                  dynamicWeight:
                                    description: DynamicWeight weighs each cluster
                                      by how many replicas it has room for.
                                    enum:
                                    - AvailableReplicas
                                    type: string
                                  staticWeightList:
                                    description: StaticWeightList gives each cluster
                                      the largest weight that matches it. A cluster
                                      with none gets no replicas.
                                    items:
                                      description: StaticWeight is the weight of some
                                        clusters.
                                      properties:
                                        targetCluster:
                                          description: TargetCluster selects the clusters.
                                          properties:
                                            clusterNames:
                                              description: ClusterNames selects clusters
                                                by name.
                                              items:
                                                type: string
                                              type: array
                                            exclude:
                                              description: Exclude names clusters
                                                that are never selected.
                                              items:
                                                type: string
                                              type: array
                                            fieldSelector:
                                              description: FieldSelector selects clusters
                                                by provider, region or zone.
                                              properties:
                                                matchExpressions:
                                                  description: MatchExpressions must
                                                    all hold. Keys are provider, region
                                                    and zone; operators are In and
                                                    NotIn.
                                                  items:
                                                    description: |-
                                                      A node selector requirement is a selector that contains values, a key, and an operator
                                                      that relates the key and values.
                                                    properties:
                                                      key:
                                                        description: The label key
                                                          that the selector applies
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
                                              description: LabelSelector selects clusters
                                                by their labels.
                                              properties:
                                                matchExpressions:
                                                  description: matchExpressions is
                                                    a list of label selector requirements.
                                                    The requirements are ANDed.
                                                  items:
                                                    description: |-
                                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                                      relates the key and values.
                                                    properties:
                                                      key:
                                                        description: key is the label
                                                          key that the selector applies
                                                          to.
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
                            description: SpreadConstraints bound the number of clusters,
                              regions, zones, providers or label values used.
                            items:
                              description: SpreadConstraint bounds the number of groups
                                of clusters that a workload uses.
                              properties:
                                maxGroups:
                                  description: MaxGroups is the most groups to use.
                                    Without it there is no upper bound.
                                  type: integer
                                minGroups:
                                  description: MinGroups is the fewest groups to use,
                                    1 by default.
                                  type: integer
                                spreadByField:
                                  description: SpreadByField groups clusters by a
                                    field. It is "cluster" when spreadByLabel is not
                                    set either.
                                  enum:
                                  - cluster
                                  - region
                                  - zone
                                  - provider
                                  type: string
                                spreadByLabel:
                                  description: SpreadByLabel groups clusters by their
                                    value for this label.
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
                            description: WorkloadAffinity keeps groups of workloads
                              together or apart.
                            properties:
                              affinity:
                                description: Affinity puts the workloads of a group
                                  on the same clusters.
                                properties:
                                  groupByLabelKey:
                                    description: GroupByLabelKey is the label whose
                                      value names a workload's group.
                                    type: string
                                required:
                                - groupByLabelKey
                                type: object
                              antiAffinity:
                                description: AntiAffinity puts the workloads of a
                                  group on different clusters.
                                properties:
                                  groupByLabelKey:
                                    description: GroupByLabelKey is the label whose
                                      value names a workload's group.
                                    type: string
                                required:
                                - groupByLabelKey
                                type: object
                            type: object
                        type: object
                      preserveResourcesOnDeletion:
                        description: PreserveResourcesOnDeletion is copied from the
                          policy.
                        type: boolean
                      propagateDeps:
                        description: PropagateDeps is copied from the policy.
                        type: boolean
                      replicaRequirements:
                        description: ReplicaRequirements is what each replica needs.
                        properties:
                          namespace:
                            description: Namespace that the replicas run in.
                            type: string
                          nodeClaim:
                            description: NodeClaim limits the nodes that it can run
                              on.
                            properties:
                              hardNodeAffinity:
                                description: HardNodeAffinity is the pod's required
                                  node affinity.
                                properties:
                                  nodeSelectorTerms:
                                    description: Required. A list of node selector
                                      terms. The terms are ORed.
                                    items:
                                      description: |-
                                        A null or empty node selector term matches no objects. The requirements of
                                        them are ANDed.
                                        The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                      properties:
                                        matchExpressions:
                                          description: A list of node selector requirements
                                            by node's labels.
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
                                          x-kubernetes-list-type: atomic
                                        matchFields:
                                          description: A list of node selector requirements
                                            by node's fields.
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
                                          x-kubernetes-list-type: atomic
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - nodeSelectorTerms
                                type: object
                                x-kubernetes-map-type: atomic
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                description: NodeSelector is that of the pod.
                                type: object
                              tolerations:
                                description: Tolerations are those of the pod.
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
                            type: object
                          priorityClassName:
                            description: PriorityClassName is that of the pod.
                            type: string
                          resourceRequest:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: ResourceRequest is the total of its requests.
                            type: object
                        type: object
                      replicas:
                        description: Replicas is the number that the template asks
                          for.
                        format: int32
                        type: integer
                      requiredBy:
                        description: RequiredBy lists the bindings whose objects depend
                          on this one.
                        items:
                          description: BindingSnapshot is the placement of a binding
                            that depends on another.
                          properties:
                            clusters:
                              description: Clusters of the binding.
                              items:
                                description: TargetCluster is one cluster's share.
                                properties:
                                  completions:
                                    description: Completions is its share of a divided
                                      Job's completions. Members cannot change it,
                                      so it is set once.
                                    format: int32
                                    type: integer
                                  name:
                                    description: Name of the cluster.
                                    type: string
                                  replicas:
                                    description: Replicas that it runs. For a Job
                                      this is the parallelism.
                                    format: int32
                                    type: integer
                                required:
                                - name
                                type: object
                              type: array
                            name:
                              description: Name of the binding.
                              type: string
                            namespace:
                              description: Namespace of the binding.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      rescheduleTriggeredAt:
                        description: RescheduleTriggeredAt asks for a fresh division
                          when it is later than status.lastScheduledTime.
                        format: date-time
                        type: string
                      resource:
                        description: 'Resource is the template: the object on the
                          hub that members get copies of.'
                        properties:
                          apiVersion:
                            description: APIVersion of the object.
                            type: string
                          kind:
                            description: Kind of the object.
                            type: string
                          name:
                            description: Name of the object.
                            type: string
                          namespace:
                            description: Namespace of the object, if it has one.
                            type: string
                          resourceVersion:
                            description: ResourceVersion that the object had when
                              its content last changed.
                            type: string
                          uid:
                            description: UID of the object.
                            type: string
                        required:
                        - apiVersion
                        - kind
                        - name
                        type: object
                      resumeOn:
                        description: ResumeOn are the clusters on which the queue
                          stopped a job that has claims. It goes back to them.
                        items:
                          type: string
                        type: array
                      retired:
                        description: Retired counts a Job's pods on clusters that
                          it has left.
                        properties:
                          completedIndexes:
                            description: CompletedIndexes are those of an unfinished
                              Indexed Job, which its next copy starts with. Succeeded
                              leaves them out.
                            type: string
                          failed:
                            description: Failed pods.
                            format: int32
                            type: integer
                          succeeded:
                            description: Succeeded pods.
                            format: int32
                            type: integer
                        type: object
                      rollout:
                        description: Rollout says which revision each cluster gets,
                          if the policy has a rollout.
                        properties:
                          approved:
                            description: Approved is true once a person has approved
                              that stage.
                            type: boolean
                          failed:
                            description: Failed names the clusters that have failed
                              at the last revision.
                            items:
                              type: string
                            type: array
                          healthySince:
                            description: HealthySince starts the stage's soak.
                            format: date-time
                            type: string
                          message:
                            description: Message says why it has stopped or was rolled
                              back.
                            type: string
                          phase:
                            description: Phase is that of the last revision's rollout.
                            type: string
                          refusal:
                            description: Refusal says why that request was not carried
                              out.
                            type: string
                          request:
                            description: Request is the last value of the object's
                              flotilla.dev/rollout-request label that the hub has
                              answered.
                            type: string
                          revisions:
                            description: Revisions are the object's, oldest first.
                              The last is the object as it is on the hub.
                            items:
                              description: Revision is one version of an object and
                                of its overrides, whatever its scale.
                              properties:
                                clusters:
                                  description: Clusters get this revision in place
                                    of the stable one.
                                  items:
                                    type: string
                                  type: array
                                createdAt:
                                  description: CreatedAt is when it got its number.
                                  format: date-time
                                  type: string
                                hash:
                                  description: Hash identifies the content. It is
                                    empty for what the clusters had before the hub
                                    kept revisions.
                                  type: string
                                number:
                                  description: Number grows with each change. Content
                                    that comes back gets a new one.
                                  format: int64
                                  type: integer
                                outcome:
                                  description: Outcome is how its rollout ended. The
                                    last revision has none.
                                  type: string
                                templateGeneration:
                                  description: TemplateGeneration is the last generation
                                    of the object that had this content.
                                  format: int64
                                  type: integer
                              required:
                              - createdAt
                              - number
                              type: object
                            minItems: 1
                            type: array
                          stable:
                            description: Stable is the number of the revision on every
                              cluster that no revision lists.
                            format: int64
                            type: integer
                          stage:
                            description: Stage names the one that has been reached.
                            type: string
                          stages:
                            description: Stages are the policy's, with the object's
                              clusters. A complete rollout has none.
                            items:
                              description: RolloutStage is a stage as it applies to
                                one object.
                              properties:
                                clusters:
                                  description: Clusters of the object that are in
                                    it.
                                  items:
                                    type: string
                                  type: array
                                name:
                                  description: Name of the stage.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          waitingSince:
                            description: WaitingSince starts the progress deadline
                              of the updated clusters that are not healthy.
                            format: date-time
                            type: string
                        required:
                        - phase
                        - revisions
                        - stable
                        type: object
                      runs:
                        description: Runs keep finished work from running again.
                        items:
                          description: |-
                            Run is how far one cluster's copy of a job got, where the binding's status cannot say so: the job has left the
                            cluster, or the binding was deleted and has come back.
                          properties:
                            cluster:
                              description: Cluster that had the copy.
                              type: string
                            completions:
                              description: Completions was its share of a Job's.
                              format: int32
                              type: integer
                            health:
                              description: Health of the copy at that time.
                              enum:
                              - Healthy
                              - Unhealthy
                              - Unknown
                              type: string
                            indexed:
                              description: Indexed is true for a Job whose successes
                                count only if they are complete.
                              type: boolean
                            pods:
                              description: Pods are a Job's counts, as spec.retired
                                has taken them in.
                              properties:
                                completedIndexes:
                                  description: CompletedIndexes are those of an unfinished
                                    Indexed Job, which its next copy starts with.
                                    Succeeded leaves them out.
                                  type: string
                                failed:
                                  description: Failed pods.
                                  format: int32
                                  type: integer
                                succeeded:
                                  description: Succeeded pods.
                                  format: int32
                                  type: integer
                              type: object
                            status:
                              description: Status is the copy's last.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            stopping:
                              description: Stopping is true until the member has given
                                the copy's last status.
                              type: boolean
                          required:
                          - cluster
                          type: object
                        type: array
                      schedulePriority:
                        description: SchedulePriority is the value of the policy's
                          priority class.
                        properties:
                          priority:
                            default: 0
                            description: Priority is higher for those that go first.
                            format: int32
                            type: integer
                        type: object
                      schedulerName:
                        description: SchedulerName is copied from the policy.
                        type: string
                      suspension:
                        description: Suspension stops scheduling, or changes from
                          reaching members.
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
                          scheduling:
                            description: Scheduling keeps the clusters as they are.
                              It is set on the binding itself and outlives policy
                              edits.
                            type: boolean
                        type: object
                      templateHash:
                        description: TemplateHash identifies the template content
                          that was scheduled. Other content does not reach members.
                        type: string
                      workloadAffinityGroups:
                        description: WorkloadAffinityGroups are the groups that the
                          workload belongs to.
                        properties:
                          affinityGroup:
                            description: AffinityGroup shares its clusters.
                            type: string
                          antiAffinityGroup:
                            description: AntiAffinityGroup shares none.
                            type: string
                        type: object
                    required:
                    - resource
                    type: object
                  statusCounts:
                    description: StatusCounts is its flotilla.dev/status-counts annotation.
                    type: string
                  templateUID:
                    description: TemplateUID is the object that it placed.
                    type: string
                required:
                - templateUID
                type: object
              resource:
                description: Resource is the object. Its UID is in each entry, since
                  a name can be used again.
                properties:
                  apiVersion:
                    description: APIVersion of the object.
                    type: string
                  kind:
                    description: Kind of the object.
                    type: string
                  name:
                    description: Name of the object.
                    type: string
                  namespace:
                    description: Namespace of the object, if it has one.
                    type: string
                  resourceVersion:
                    description: ResourceVersion that the object had when its content
                      last changed.
                    type: string
                  uid:
                    description: UID of the object.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
            required:
            - resource
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
