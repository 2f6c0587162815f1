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
          Withdrawal lists the copies of one object that member clusters still have to remove, or have retained. The hub writes
          it before it takes a cluster out of a binding, and deletes it when no such copy is left.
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
            description: Spec identifies the object and the copies to remove.
            properties:
              entries:
                description: Entries lists the copies to remove, oldest first.
                items:
                  description: WithdrawalEntry is one copy to remove.
                  properties:
                    bindingGeneration:
                      description: BindingGeneration is the generation of that binding
                        when the entry was written.
                      format: int64
                      type: integer
                    bindingUID:
                      description: BindingUID is the UID of the binding that last
                        had the cluster. An automatically propagated Namespace has
                        none.
                      type: string
                    cause:
                      description: Cause is why the copy is no longer wanted. Only
                        TemplateDeleted allows data to be deleted with it.
                      type: string
                    cluster:
                      description: Cluster is the name of the cluster that has the
                        copy.
                      type: string
                    clusterUID:
                      description: ClusterUID is the UID of that Cluster. The entry
                        does not apply to a cluster that has joined again since.
                      type: string
                    exclusive:
                      description: Exclusive is true if the copy's replacement is
                        not created until the copy's pods are gone.
                      type: boolean
                    orphanPods:
                      description: OrphanPods deletes the copy but not its pods, because
                        the object on the hub was deleted in that way.
                      type: boolean
                    preserve:
                      description: Preserve leaves the copy on the member, unmanaged,
                        instead of deleting it.
                      type: boolean
                    protected:
                      description: Protected is true if the object on the hub had
                        the deletion-protected label, which may not have reached the
                        copy.
                      type: boolean
                    prune:
                      description: Prune deletes a retained copy together with its
                        data. It is set by karmadactl prune.
                      type: boolean
                    retained:
                      description: Retained says why the member kept the copy. It
                        is empty if the copy was not retained.
                      type: string
                    running:
                      description: Running is true if the retained copy may still
                        run pods.
                      type: boolean
                    templateUID:
                      description: TemplateUID is the UID of the object that the copy
                        was made from. A copy of any other object is left alone.
                      type: string
                    withdrawnEarlier:
                      description: WithdrawnEarlier is true if the object was deleted
                        on the hub after the copy had been withdrawn for another cause.
                      type: boolean
                  required:
                  - cluster
                  - clusterUID
                  - templateUID
                  type: object
                type: array
              lastPlacement:
                description: LastPlacement records a binding that was deleted while
                  its object still exists, so that the hub can recreate it.
                properties:
                  appliedPlacement:
                    description: AppliedPlacement is the binding's policy.karmada.io/applied-placement
                      annotation.
                    type: string
                  clusters:
                    description: Clusters is the binding's spec.clusters.
                    items:
                      description: TargetCluster is a chosen cluster with its share
                        of the replicas.
                      properties:
                        completions:
                          description: Completions is the cluster's share of a divided
                            Job's completions. It is set once, since a member cannot
                            change it.
                          format: int32
                          type: integer
                        name:
                          description: Name is the name of the cluster.
                          type: string
                        replicas:
                          description: Replicas is the number of replicas that the
                            cluster runs. For a Job it is the parallelism.
                          format: int32
                          type: integer
                      required:
                      - name
                      type: object
                    type: array
                  retired:
                    description: Retired is the binding's spec.retired.
                    properties:
                      completedIndexes:
                        description: CompletedIndexes lists what an unfinished Indexed
                          Job has completed. Its next copy skips these, and succeeded
                          omits them.
                        type: string
                      failed:
                        description: Failed is the number of pods that failed.
                        format: int32
                        type: integer
                      succeeded:
                        description: Succeeded is the number of pods that succeeded.
                        format: int32
                        type: integer
                    type: object
                  rollout:
                    description: Rollout is the binding's spec.rollout.
                    properties:
                      approved:
                        description: Approved is true once the current stage has been
                          approved.
                        type: boolean
                      failed:
                        description: Failed lists the clusters on which the latest
                          revision has failed.
                        items:
                          type: string
                        type: array
                      healthySince:
                        description: HealthySince is when the current stage became
                          healthy. Its soak time counts from then.
                        format: date-time
                        type: string
                      message:
                        description: Message says why the rollout has stopped or was
                          rolled back.
                        type: string
                      phase:
                        description: Phase is the phase of the latest revision's rollout.
                        type: string
                      refusal:
                        description: Refusal says why the hub rejected that request.
                        type: string
                      request:
                        description: Request is the last value of the object's flotilla.dev/rollout-request
                          label that the hub has handled.
                        type: string
                      revisions:
                        description: Revisions is the object's history, oldest first.
                          The last item is the object as it is on the hub now.
                        items:
                          description: Revision is one version of an object and its
                            overrides. Scaling does not create a new revision.
                          properties:
                            clusters:
                              description: Clusters lists the clusters that get this
                                revision instead of the stable one.
                              items:
                                type: string
                              type: array
                            createdAt:
                              description: CreatedAt is when the revision was created.
                              format: date-time
                              type: string
                            hash:
                              description: Hash identifies the content. It is empty
                                for content that the clusters had before the hub kept
                                revisions.
                              type: string
                            number:
                              description: Number increases with each change. A return
                                to earlier content gets a new number too.
                              format: int64
                              type: integer
                            outcome:
                              description: Outcome is how the revision's rollout ended.
                                It is empty for the latest revision.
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
                        description: Stable is the number of the revision that a cluster
                          gets unless another revision lists the cluster.
                        format: int64
                        type: integer
                      stage:
                        description: Stage is the name of the current stage.
                        type: string
                      stages:
                        description: Stages lists the policy's stages with the object's
                          clusters in each. It is empty once the rollout is complete.
                        items:
                          description: RolloutStage is a stage as it applies to one
                            object.
                          properties:
                            clusters:
                              description: Clusters lists the object's clusters that
                                are in the stage.
                              items:
                                type: string
                              type: array
                            name:
                              description: Name is the name of the stage in the policy.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      waitingSince:
                        description: WaitingSince is when the progress deadline started
                          for the updated clusters that are not healthy.
                        format: date-time
                        type: string
                    required:
                    - phase
                    - revisions
                    - stable
                    type: object
                  spec:
                    description: 'Spec is the rest of the binding''s spec: the accepted
                      content, the policy''s settings and the progress of its copies.'
                    properties:
                      clusters:
                        description: Clusters lists the clusters that the scheduler
                          has chosen, with the replicas of each.
                        items:
                          description: TargetCluster is a chosen cluster with its
                            share of the replicas.
                          properties:
                            completions:
                              description: Completions is the cluster's share of a
                                divided Job's completions. It is set once, since a
                                member cannot change it.
                              format: int32
                              type: integer
                            name:
                              description: Name is the name of the cluster.
                              type: string
                            replicas:
                              description: Replicas is the number of replicas that
                                the cluster runs. For a Job it is the parallelism.
                              format: int32
                              type: integer
                          required:
                          - name
                          type: object
                        type: array
                      components:
                        description: Components is set instead of replicas for a workload
                          with several pod templates.
                        items:
                          description: Component is one pod template of a workload
                            that has several.
                          properties:
                            name:
                              description: Name identifies the component within the
                                workload.
                              maxLength: 32
                              type: string
                            replicaRequirements:
                              description: ReplicaRequirements are the resource requests
                                and node constraints of one of those pods.
                              properties:
                                nodeClaim:
                                  description: NodeClaim limits the nodes on which
                                    the pod can run.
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
                                      description: NodeSelector is the pod's node
                                        selector.
                                      type: object
                                    tolerations:
                                      description: Tolerations are the pod's tolerations.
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
                                  description: PriorityClassName is the pod's priority
                                    class.
                                  type: string
                                resourceRequest:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  description: ResourceRequest is the total of the
                                    pod's resource requests.
                                  type: object
                              type: object
                            replicas:
                              description: Replicas is the number of pods of the component.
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
                                description: DecisionConditions say when an unhealthy
                                  workload is moved.
                                properties:
                                  tolerationSeconds:
                                    default: 300
                                    description: TolerationSeconds is how long a copy
                                      may stay unhealthy before the workload is moved.
                                    format: int32
                                    type: integer
                                type: object
                              gracePeriodSeconds:
                                description: GracePeriodSeconds is the longest that
                                  the old copy waits for its replacement to become
                                  healthy.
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
                                description: StatePreservation copies values from
                                  the old copy's status into labels on the new copy.
                                properties:
                                  rules:
                                    description: Rules lists the values to preserve,
                                      one in each rule.
                                    items:
                                      description: StatePreservationRule copies one
                                        value from the old copy's status into a label.
                                      properties:
                                        aliasLabelName:
                                          description: AliasLabelName is the name
                                            of the label that holds the value on the
                                            new copy.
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
                                description: |-
                                  PurgeMode says when the old copy is deleted: before its replacement is created (Directly) or once that is healthy
                                  (Gracefully).
                                enum:
                                - Directly
                                - Gracefully
                                type: string
                              statePreservation:
                                description: StatePreservation copies values from
                                  the old copy's status into labels on the new copy.
                                properties:
                                  rules:
                                    description: Rules lists the values to preserve,
                                      one in each rule.
                                    items:
                                      description: StatePreservationRule copies one
                                        value from the old copy's status into a label.
                                      properties:
                                        aliasLabelName:
                                          description: AliasLabelName is the name
                                            of the label that holds the value on the
                                            new copy.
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
                        description: GracefulEvictionTasks has an item for each cluster
                          that the workload is leaving.
                        items:
                          description: GracefulEvictionTask tracks a workload's departure
                            from one cluster.
                          properties:
                            clustersBeforeFailover:
                              description: ClustersBeforeFailover lists the clusters
                                that the workload had when the eviction began.
                              items:
                                type: string
                              type: array
                            creationTimestamp:
                              description: CreationTimestamp is when a replacement
                                was scheduled. The grace period starts then.
                              format: date-time
                              type: string
                            fromCluster:
                              description: FromCluster is the name of the cluster
                                that the workload is leaving.
                              type: string
                            gracePeriodSeconds:
                              description: GracePeriodSeconds is the longest that
                                the old copy waits for its replacement to become healthy.
                              format: int32
                              type: integer
                            message:
                              description: Message gives the details.
                              maxLength: 1024
                              type: string
                            preservedLabelState:
                              additionalProperties:
                                type: string
                              description: PreservedLabelState holds the values read
                                from the old copy's status, which become labels on
                                the replacement.
                              type: object
                            producer:
                              description: Producer names the controller that started
                                the eviction.
                              type: string
                            purgeMode:
                              description: PurgeMode says when the copy on that cluster
                                is deleted.
                              enum:
                              - Immediately
                              - Directly
                              - Graciously
                              - Gracefully
                              - Never
                              type: string
                            reason:
                              description: Reason is the cause of the eviction, in
                                one CamelCase word.
                              maxLength: 32
                              minLength: 1
                              pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                              type: string
                            replicas:
                              description: Replicas is the number of replicas that
                                the cluster ran.
                              format: int32
                              type: integer
                            suppressDeletion:
                              description: SuppressDeletion keeps the old copy for
                                as long as it is true.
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
                            description: ClusterAffinities are alternatives that are
                              tried in order. They cannot be combined with clusterAffinity.
                            items:
                              description: ClusterAffinityTerm is one named alternative
                                in clusterAffinities.
                              properties:
                                affinityName:
                                  description: AffinityName names the term. It must
                                    be unique within the policy.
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
                                  description: OverflowAffinities select further clusters,
                                    which in order take the replicas that do not fit
                                    on this term's clusters.
                                  items:
                                    description: OverflowAffinity is one named tier
                                      of extra clusters.
                                    properties:
                                      affinityName:
                                        description: AffinityName names the overflow
                                          tier. It must be unique within the term.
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
                                              be satisfied. The keys are provider,
                                              region and zone, and the operators In
                                              and NotIn.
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
                            description: ClusterAffinity limits which clusters may
                              be chosen. If it is not set, every cluster may be.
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
                            type: object
                          clusterTolerations:
                            description: ClusterTolerations allow clusters with matching
                              taints to be chosen.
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
                            description: ReplicaScheduling says how replicas are divided
                              among the clusters. If it is not set, every cluster
                              runs all of them.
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
                                description: ReplicaSchedulingType is Duplicated to
                                  run all replicas on each cluster, or Divided to
                                  split them among the clusters.
                                enum:
                                - Duplicated
                                - Divided
                                type: string
                              weightPreference:
                                description: WeightPreference gives each cluster a
                                  weight. If it is not set, all clusters have the
                                  same weight.
                                properties:
                                  dynamicWeight:
                                    description: DynamicWeight weights each cluster
                                      by the number of replicas that fit in its available
                                      capacity.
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
                                          description: TargetCluster selects the clusters
                                            that get this weight.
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
                                                    all be satisfied. The keys are
                                                    provider, region and zone, and
                                                    the operators In and NotIn.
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
                                          description: Weight is the weight of each
                                            selected cluster.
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
                            description: SpreadConstraints limit the number of clusters,
                              regions, zones, providers or label values that are used.
                            items:
                              description: SpreadConstraint limits the number of groups
                                of clusters that a workload uses.
                              properties:
                                maxGroups:
                                  description: MaxGroups is the largest number of
                                    groups to use. If it is not set, there is no limit.
                                  type: integer
                                minGroups:
                                  description: MinGroups is the smallest number of
                                    groups to use. It defaults to 1.
                                  type: integer
                                spreadByField:
                                  description: SpreadByField groups clusters by a
                                    field. It defaults to "cluster" unless spreadByLabel
                                    is set.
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
                              WhenUnschedulable applies while the placement cannot be satisfied. Copies on clusters that it no longer allows are
                              then left as they are (Hold, the default) or deleted (Delete).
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
                        description: ReplicaRequirements are the resource requests
                          and node constraints of one replica.
                        properties:
                          namespace:
                            description: Namespace is the namespace in which the replicas
                              run.
                            type: string
                          nodeClaim:
                            description: NodeClaim limits the nodes on which the pod
                              can run.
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
                                description: NodeSelector is the pod's node selector.
                                type: object
                              tolerations:
                                description: Tolerations are the pod's tolerations.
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
                            description: PriorityClassName is the pod's priority class.
                            type: string
                          resourceRequest:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: ResourceRequest is the total of the pod's
                              resource requests.
                            type: object
                        type: object
                      replicas:
                        description: Replicas is the number of replicas that the template
                          asks for.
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
                              description: Clusters lists the clusters of the binding.
                              items:
                                description: TargetCluster is a chosen cluster with
                                  its share of the replicas.
                                properties:
                                  completions:
                                    description: Completions is the cluster's share
                                      of a divided Job's completions. It is set once,
                                      since a member cannot change it.
                                    format: int32
                                    type: integer
                                  name:
                                    description: Name is the name of the cluster.
                                    type: string
                                  replicas:
                                    description: Replicas is the number of replicas
                                      that the cluster runs. For a Job it is the parallelism.
                                    format: int32
                                    type: integer
                                required:
                                - name
                                type: object
                              type: array
                            name:
                              description: Name is the name of the binding.
                              type: string
                            namespace:
                              description: Namespace is the namespace of the binding.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      rescheduleTriggeredAt:
                        description: RescheduleTriggeredAt has the object scheduled
                          again from scratch if it is later than status.lastScheduledTime.
                        format: date-time
                        type: string
                      resource:
                        description: Resource identifies the template, which is the
                          object on the hub that member clusters get copies of.
                        properties:
                          apiVersion:
                            description: APIVersion is the API group and version of
                              the object.
                            type: string
                          kind:
                            description: Kind is the kind of the object.
                            type: string
                          name:
                            description: Name is the name of the object.
                            type: string
                          namespace:
                            description: Namespace is the namespace of the object.
                              It is empty for a cluster-scoped object.
                            type: string
                          resourceVersion:
                            description: ResourceVersion is the version that the object
                              had when its content last changed.
                            type: string
                          uid:
                            description: UID is the UID of the object.
                            type: string
                        required:
                        - apiVersion
                        - kind
                        - name
                        type: object
                      resumeOn:
                        description: ResumeOn lists the clusters on which the queue
                          stopped a job that has PersistentVolumeClaims. The job resumes
                          there.
                        items:
                          type: string
                        type: array
                      retired:
                        description: Retired counts a Job's finished pods on clusters
                          that it has left.
                        properties:
                          completedIndexes:
                            description: CompletedIndexes lists what an unfinished
                              Indexed Job has completed. Its next copy skips these,
                              and succeeded omits them.
                            type: string
                          failed:
                            description: Failed is the number of pods that failed.
                            format: int32
                            type: integer
                          succeeded:
                            description: Succeeded is the number of pods that succeeded.
                            format: int32
                            type: integer
                        type: object
                      rollout:
                        description: Rollout says which revision each cluster gets,
                          if the policy has a rollout.
                        properties:
                          approved:
                            description: Approved is true once the current stage has
                              been approved.
                            type: boolean
                          failed:
                            description: Failed lists the clusters on which the latest
                              revision has failed.
                            items:
                              type: string
                            type: array
                          healthySince:
                            description: HealthySince is when the current stage became
                              healthy. Its soak time counts from then.
                            format: date-time
                            type: string
                          message:
                            description: Message says why the rollout has stopped
                              or was rolled back.
                            type: string
                          phase:
                            description: Phase is the phase of the latest revision's
                              rollout.
                            type: string
                          refusal:
                            description: Refusal says why the hub rejected that request.
                            type: string
                          request:
                            description: Request is the last value of the object's
                              flotilla.dev/rollout-request label that the hub has
                              handled.
                            type: string
                          revisions:
                            description: Revisions is the object's history, oldest
                              first. The last item is the object as it is on the hub
                              now.
                            items:
                              description: Revision is one version of an object and
                                its overrides. Scaling does not create a new revision.
                              properties:
                                clusters:
                                  description: Clusters lists the clusters that get
                                    this revision instead of the stable one.
                                  items:
                                    type: string
                                  type: array
                                createdAt:
                                  description: CreatedAt is when the revision was
                                    created.
                                  format: date-time
                                  type: string
                                hash:
                                  description: Hash identifies the content. It is
                                    empty for content that the clusters had before
                                    the hub kept revisions.
                                  type: string
                                number:
                                  description: Number increases with each change.
                                    A return to earlier content gets a new number
                                    too.
                                  format: int64
                                  type: integer
                                outcome:
                                  description: Outcome is how the revision's rollout
                                    ended. It is empty for the latest revision.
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
                            description: Stable is the number of the revision that
                              a cluster gets unless another revision lists the cluster.
                            format: int64
                            type: integer
                          stage:
                            description: Stage is the name of the current stage.
                            type: string
                          stages:
                            description: Stages lists the policy's stages with the
                              object's clusters in each. It is empty once the rollout
                              is complete.
                            items:
                              description: RolloutStage is a stage as it applies to
                                one object.
                              properties:
                                clusters:
                                  description: Clusters lists the object's clusters
                                    that are in the stage.
                                  items:
                                    type: string
                                  type: array
                                name:
                                  description: Name is the name of the stage in the
                                    policy.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          waitingSince:
                            description: WaitingSince is when the progress deadline
                              started for the updated clusters that are not healthy.
                            format: date-time
                            type: string
                        required:
                        - phase
                        - revisions
                        - stable
                        type: object
                      runs:
                        description: Runs records the progress of a job's earlier
                          copies, so that finished work does not run again.
                        items:
                          description: |-
                            Run records the progress of a job on one cluster when the binding's status cannot: the job has left the cluster, or
                            the binding was deleted and recreated.
                          properties:
                            cluster:
                              description: Cluster is the name of the cluster that
                                had the copy.
                              type: string
                            completions:
                              description: Completions is the share of a Job's completions
                                that the cluster had.
                              format: int32
                              type: integer
                            health:
                              description: Health is the copy's health in its final
                                status.
                              enum:
                              - Healthy
                              - Unhealthy
                              - Unknown
                              type: string
                            indexed:
                              description: Indexed is true for an Indexed Job, whose
                                succeeded pods count only once all of them have succeeded.
                              type: boolean
                            pods:
                              description: Pods are the copy's finished pods, as far
                                as they have been counted in spec.retired.
                              properties:
                                completedIndexes:
                                  description: CompletedIndexes lists what an unfinished
                                    Indexed Job has completed. Its next copy skips
                                    these, and succeeded omits them.
                                  type: string
                                failed:
                                  description: Failed is the number of pods that failed.
                                  format: int32
                                  type: integer
                                succeeded:
                                  description: Succeeded is the number of pods that
                                    succeeded.
                                  format: int32
                                  type: integer
                              type: object
                            status:
                              description: Status is the final status of the copy.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            stopping:
                              description: Stopping is true until the member has reported
                                the copy's final status.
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
                            description: Priority orders the bindings. A higher value
                              is scheduled first.
                            format: int32
                            type: integer
                        type: object
                      schedulerName:
                        description: SchedulerName is copied from the policy.
                        type: string
                      suspension:
                        description: Suspension stops scheduling, or stops changes
                          from being dispatched to member clusters.
                        properties:
                          dispatching:
                            description: Dispatching, if it is true, suspends dispatching
                              to every cluster.
                            type: boolean
                          dispatchingOnClusters:
                            description: DispatchingOnClusters suspends dispatching
                              to the listed clusters only.
                            properties:
                              clusterNames:
                                description: ClusterNames lists the clusters to which
                                  dispatching is suspended.
                                items:
                                  type: string
                                type: array
                            type: object
                          scheduling:
                            description: Scheduling, if it is true, keeps the chosen
                              clusters as they are. It is set on the binding, and
                              survives policy edits.
                            type: boolean
                        type: object
                      templateHash:
                        description: TemplateHash identifies the version of the template
                          that was scheduled. No other version is sent to members.
                        type: string
                      workloadAffinityGroups:
                        description: WorkloadAffinityGroups are the groups that the
                          workload belongs to.
                        properties:
                          affinityGroup:
                            description: AffinityGroup is the group whose workloads
                              are placed on the same clusters.
                            type: string
                          antiAffinityGroup:
                            description: AntiAffinityGroup is the group whose workloads
                              are placed on different clusters.
                            type: string
                        type: object
                    required:
                    - resource
                    type: object
                  statusCounts:
                    description: StatusCounts is the binding's flotilla.dev/status-counts
                      annotation.
                    type: string
                  templateUID:
                    description: TemplateUID is the UID of the object that the binding
                      placed.
                    type: string
                required:
                - templateUID
                type: object
              resource:
                description: Resource identifies the object on the hub. Its UID is
                  in each entry, because a name can be reused.
                properties:
                  apiVersion:
                    description: APIVersion is the API group and version of the object.
                    type: string
                  kind:
                    description: Kind is the kind of the object.
                    type: string
                  name:
                    description: Name is the name of the object.
                    type: string
                  namespace:
                    description: Namespace is the namespace of the object. It is empty
                      for a cluster-scoped object.
                    type: string
                  resourceVersion:
                    description: ResourceVersion is the version that the object had
                      when its content last changed.
                    type: string
                  uid:
                    description: UID is the UID of the object.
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
