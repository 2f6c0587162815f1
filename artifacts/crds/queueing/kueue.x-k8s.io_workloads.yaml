---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/managed-by: flotilla
    karmada.io/system: "true"
  name: workloads.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  names:
    kind: Workload
    listKind: WorkloadList
    plural: workloads
    shortNames:
    - kwl
    - kueueworkload
    - kueueworkloads
    singular: workload
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.queueName
      name: Queue
      type: string
    - jsonPath: .status.admission.clusterQueue
      name: Reserved in
      type: string
    - jsonPath: .status.conditions[?(@.type=="Admitted")].status
      name: Admitted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Finished")].status
      name: Finished
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.clusterName
      name: Member
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="QuotaReserved")].message
      name: Message
      priority: 1
      type: string
    deprecated: true
    deprecationWarning: This version is deprecated. Use v1beta2 instead.
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Workload represents a job in the queue, and records the quota
          that is reserved for it.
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
            description: WorkloadSpec says what the job needs.
            properties:
              active:
                default: true
                description: Active set to false evicts the Workload and keeps it
                  out of the queue.
                type: boolean
              maximumExecutionTimeSeconds:
                description: MaximumExecutionTimeSeconds deactivates the Workload
                  once it has been admitted for this long in total.
                format: int32
                minimum: 1
                type: integer
              podSets:
                description: PodSets lists the job's pods. Quota is reserved for all
                  of the sets or for none.
                items:
                  description: PodSet is a number of pods that have the same template.
                  properties:
                    count:
                      default: 1
                      description: Count is the number of pods.
                      format: int32
                      minimum: 0
                      type: integer
                    minCount:
                      description: MinCount is the smallest number of pods with which
                        the Workload may be admitted.
                      format: int32
                      minimum: 1
                      type: integer
                    name:
                      default: main
                      description: Name is unique within the Workload.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    template:
                      description: Template describes each pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    topologyRequest:
                      description: TopologyRequest has no effect.
                      properties:
                        podIndexLabel:
                          maxLength: 317
                          type: string
                        podSetGroupName:
                          maxLength: 256
                          type: string
                        podSetSliceRequiredTopology:
                          maxLength: 63
                          type: string
                        podSetSliceSize:
                          format: int32
                          type: integer
                        podsetSliceRequiredTopologyConstraints:
                          items:
                            description: SliceConstraint has no effect.
                            properties:
                              size:
                                format: int32
                                minimum: 1
                                type: integer
                              topology:
                                maxLength: 63
                                minLength: 1
                                type: string
                            required:
                            - size
                            - topology
                            type: object
                          maxItems: 3
                          type: array
                          x-kubernetes-list-type: atomic
                        preferred:
                          maxLength: 63
                          type: string
                        required:
                          maxLength: 63
                          type: string
                        subGroupCount:
                          format: int32
                          type: integer
                        subGroupIndexLabel:
                          maxLength: 317
                          type: string
                        unconstrained:
                          type: boolean
                      type: object
                  required:
                  - template
                  type: object
                maxItems: 18
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              priority:
                description: Priority orders the queue. Workloads with a higher value
                  are admitted first.
                format: int32
                type: integer
              priorityClassName:
                description: PriorityClassName names the class that the priority came
                  from.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              priorityClassSource:
                default: ""
                description: PriorityClassSource is the kind of that class. Empty
                  means a PriorityClass.
                enum:
                - kueue.x-k8s.io/workloadpriorityclass
                - scheduling.k8s.io/priorityclass
                - ""
                type: string
              queueName:
                description: QueueName names a LocalQueue in the same namespace.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            required:
            - podSets
            type: object
          status:
            description: WorkloadStatus reports the Workload's progress through the
              queue.
            properties:
              accumulatedPastExexcutionTimeSeconds:
                description: AccumulatedPastExecutionTimeSeconds is how long the Workload
                  ran under earlier admissions. The misspelling is part of the API.
                format: int32
                type: integer
              admission:
                description: Admission is the quota that is reserved for the Workload.
                properties:
                  clusterQueue:
                    description: ClusterQueue names the queue in which the quota is
                      reserved.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  podSetAssignments:
                    description: PodSetAssignments has one item for each pod set.
                    items:
                      description: PodSetAssignment is one pod set's quota.
                      properties:
                        count:
                          description: Count is the number of pods for which quota
                            is reserved. If it is not set, that is all of them.
                          format: int32
                          minimum: 0
                          type: integer
                        delayedTopologyRequest:
                          description: DelayedTopologyRequest has no effect.
                          enum:
                          - Pending
                          - Ready
                          maxLength: 7
                          type: string
                        flavors:
                          additionalProperties:
                            type: string
                          description: Flavors names the flavor of each resource.
                          type: object
                        name:
                          default: main
                          description: Name is the name of the pod set.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        resourceUsage:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: ResourceUsage is the total that the pods of
                            the set request.
                          type: object
                        topologyAssignment:
                          description: TopologyAssignment has no effect.
                          properties:
                            domains:
                              items:
                                description: TopologyDomain is one value for each
                                  level, and the number of pods there.
                                properties:
                                  count:
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  values:
                                    items:
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - count
                                - values
                                type: object
                              type: array
                            levels:
                              items:
                                maxLength: 317
                                type: string
                              maxItems: 16
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - domains
                          - levels
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 18
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                required:
                - clusterQueue
                - podSetAssignments
                type: object
              admissionChecks:
                description: AdmissionChecks holds the state of each check. All must
                  be Ready before the Workload is admitted.
                items:
                  description: AdmissionCheckState is the state of one admission check
                    for a Workload.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the state last changed.
                      format: date-time
                      type: string
                    message:
                      description: Message gives the details.
                      maxLength: 32768
                      type: string
                    name:
                      description: Name is the name of the AdmissionCheck.
                      maxLength: 316
                      minLength: 1
                      type: string
                    podSetUpdates:
                      description: PodSetUpdates are merged into the pod templates
                        when the Workload is admitted.
                      items:
                        description: PodSetUpdate is what a check adds to the pods
                          of one set.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                          name:
                            description: PodSetName names a pod set of a Workload.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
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
                            maxItems: 8
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - name
                        type: object
                      maxItems: 18
                      type: array
                      x-kubernetes-list-type: atomic
                    requeueAfterSeconds:
                      description: RequeueAfterSeconds is how long to wait after Retry.
                      format: int32
                      minimum: 0
                      type: integer
                    retryCount:
                      description: RetryCount counts the retries.
                      format: int32
                      minimum: 0
                      type: integer
                    state:
                      description: State is the result of the check.
                      enum:
                      - Pending
                      - Ready
                      - Retry
                      - Rejected
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - name
                  - state
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              clusterName:
                description: ClusterName is the member cluster that was chosen for
                  a Workload that needs one before it is admitted.
                maxLength: 256
                type: string
              conditions:
                description: Conditions are QuotaReserved, Admitted, Evicted and Finished.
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
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              nominatedClusterNames:
                description: NominatedClusterNames is never set by the hub.
                items:
                  maxLength: 256
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              reclaimablePods:
                description: ReclaimablePods counts the pods of each set that no longer
                  need their quota.
                items:
                  description: ReclaimablePod counts pods that no longer need quota.
                  properties:
                    count:
                      description: Count is the number of pods that no longer need
                        quota. It cannot decrease while quota is reserved.
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      description: Name is the name of the pod set.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - count
                  - name
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              requeueState:
                description: RequeueState says when an evicted Workload returns to
                  the queue.
                properties:
                  count:
                    description: Count is the number of times that the Workload has
                      been requeued.
                    format: int32
                    minimum: 0
                    type: integer
                  requeueAt:
                    description: RequeueAt is when the Workload returns to the queue.
                    format: date-time
                    type: string
                type: object
              resourceRequests:
                description: ResourceRequests lists the resources that a pending Workload
                  requests.
                items:
                  description: PodSetRequest is the total that a pod set asks for.
                  properties:
                    name:
                      description: PodSetName names a pod set of a Workload.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    resources:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: ResourceList is a set of (resource name, quantity)
                        pairs.
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              schedulingStats:
                description: SchedulingStats counts the Workload's evictions.
                properties:
                  evictions:
                    items:
                      description: EvictionCount counts the evictions for one reason.
                      properties:
                        count:
                          format: int32
                          minimum: 0
                          type: integer
                        reason:
                          maxLength: 316
                          type: string
                        underlyingCause:
                          maxLength: 316
                          type: string
                      required:
                      - count
                      - reason
                      - underlyingCause
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - reason
                    - underlyingCause
                    x-kubernetes-list-type: map
                type: object
              unhealthyNodes:
                description: UnhealthyNodes is never set by the hub.
                items:
                  description: UnhealthyNode is never set by the hub.
                  properties:
                    name:
                      maxLength: 63
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.queueName
      name: Queue
      type: string
    - jsonPath: .status.admission.clusterQueue
      name: Reserved in
      type: string
    - jsonPath: .status.conditions[?(@.type=="Admitted")].status
      name: Admitted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Finished")].status
      name: Finished
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.clusterName
      name: Member
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="QuotaReserved")].message
      name: Message
      priority: 1
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: |-
          Workload represents a job in the queue, and records the quota that is reserved for it. The rules between its fields
          are checked at admission, because CEL rules would slow down every status write.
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
            description: WorkloadSpec says what the job needs.
            properties:
              active:
                default: true
                description: Active set to false evicts the Workload and keeps it
                  out of the queue.
                type: boolean
              maximumExecutionTimeSeconds:
                description: MaximumExecutionTimeSeconds deactivates the Workload
                  once it has been admitted for this long in total.
                format: int32
                minimum: 1
                type: integer
              podSets:
                description: PodSets lists the job's pods. Quota is reserved for all
                  of the sets or for none.
                items:
                  description: PodSet is a number of pods that have the same template.
                  properties:
                    count:
                      default: 1
                      description: Count is the number of pods.
                      format: int32
                      minimum: 0
                      type: integer
                    minCount:
                      description: MinCount is the smallest number of pods with which
                        the Workload may be admitted.
                      format: int32
                      minimum: 1
                      type: integer
                    name:
                      default: main
                      description: Name is unique within the Workload.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    template:
                      description: Template describes each pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    topologyRequest:
                      description: TopologyRequest has no effect.
                      properties:
                        podIndexLabel:
                          maxLength: 317
                          type: string
                        podSetGroupName:
                          maxLength: 256
                          type: string
                        podSetSliceRequiredTopology:
                          maxLength: 63
                          type: string
                        podSetSliceSize:
                          format: int32
                          type: integer
                        podsetSliceRequiredTopologyConstraints:
                          items:
                            description: SliceConstraint has no effect.
                            properties:
                              size:
                                format: int32
                                minimum: 1
                                type: integer
                              topology:
                                maxLength: 63
                                minLength: 1
                                type: string
                            required:
                            - size
                            - topology
                            type: object
                          maxItems: 3
                          type: array
                          x-kubernetes-list-type: atomic
                        preferred:
                          maxLength: 63
                          type: string
                        required:
                          maxLength: 63
                          type: string
                        subGroupCount:
                          format: int32
                          type: integer
                        subGroupIndexLabel:
                          maxLength: 317
                          type: string
                        unconstrained:
                          type: boolean
                      type: object
                  required:
                  - template
                  type: object
                maxItems: 18
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              preemptionGates:
                description: PreemptionGates has no effect.
                items:
                  description: PreemptionGate has no effect.
                  properties:
                    name:
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              priority:
                description: Priority orders the queue. Workloads with a higher value
                  are admitted first.
                format: int32
                type: integer
              priorityClassRef:
                description: PriorityClassRef names the class that the priority came
                  from.
                properties:
                  group:
                    enum:
                    - kueue.x-k8s.io
                    - scheduling.k8s.io
                    type: string
                  kind:
                    enum:
                    - WorkloadPriorityClass
                    - PriorityClass
                    type: string
                  name:
                    description: ObjectName names a queue, a cohort, a flavor or a
                      class.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - group
                - kind
                - name
                type: object
              queueName:
                description: QueueName names a LocalQueue in the same namespace.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          status:
            description: WorkloadStatus reports the Workload's progress through the
              queue.
            properties:
              accumulatedPastExecutionTimeSeconds:
                description: AccumulatedPastExecutionTimeSeconds is how long the Workload
                  ran under earlier admissions.
                format: int32
                type: integer
              admission:
                description: Admission is the quota that is reserved for the Workload.
                properties:
                  clusterQueue:
                    description: ClusterQueue names the queue in which the quota is
                      reserved.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  podSetAssignments:
                    description: PodSetAssignments has one item for each pod set.
                    items:
                      description: PodSetAssignment is one pod set's quota.
                      properties:
                        count:
                          description: Count is the number of pods for which quota
                            is reserved. If it is not set, that is all of them.
                          format: int32
                          minimum: 0
                          type: integer
                        delayedTopologyRequest:
                          description: DelayedTopologyRequest has no effect.
                          enum:
                          - Pending
                          - Ready
                          maxLength: 7
                          type: string
                        flavors:
                          additionalProperties:
                            type: string
                          description: Flavors names the flavor of each resource.
                          type: object
                        name:
                          default: main
                          description: Name is the name of the pod set.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        resourceUsage:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: ResourceUsage is the total that the pods of
                            the set request.
                          type: object
                        topologyAssignment:
                          description: TopologyAssignment has no effect.
                          properties:
                            levels:
                              items:
                                maxLength: 317
                                type: string
                              maxItems: 16
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            slices:
                              items:
                                description: TopologySlice is some domains, level
                                  by level.
                                properties:
                                  domainCount:
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  podCounts:
                                    description: SlicePodCounts holds one count for
                                      all domains, or one for each.
                                    properties:
                                      individual:
                                        items:
                                          format: int32
                                          minimum: 1
                                          type: integer
                                        maxItems: 100000
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      universal:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                    type: object
                                  valuesPerLevel:
                                    items:
                                      description: LevelValues holds one value for
                                        all domains, or one for each.
                                      properties:
                                        individual:
                                          description: IndividualValues holds values
                                            without what they have in common.
                                          properties:
                                            prefix:
                                              maxLength: 63
                                              type: string
                                            roots:
                                              items:
                                                maxLength: 63
                                                type: string
                                              maxItems: 100000
                                              minItems: 1
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            suffix:
                                              maxLength: 63
                                              type: string
                                          required:
                                          - roots
                                          type: object
                                        universal:
                                          maxLength: 63
                                          type: string
                                      type: object
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - domainCount
                                - podCounts
                                - valuesPerLevel
                                type: object
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - levels
                          - slices
                          type: object
                      type: object
                    maxItems: 18
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              admissionChecks:
                description: AdmissionChecks holds the state of each check. All must
                  be Ready before the Workload is admitted.
                items:
                  description: AdmissionCheckState is the state of one admission check
                    for a Workload.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the state last changed.
                      format: date-time
                      type: string
                    message:
                      description: Message gives the details.
                      maxLength: 32768
                      type: string
                    name:
                      description: Name is the name of the AdmissionCheck.
                      maxLength: 316
                      minLength: 1
                      type: string
                    podSetUpdates:
                      description: PodSetUpdates are merged into the pod templates
                        when the Workload is admitted.
                      items:
                        description: PodSetUpdate is what a check adds to the pods
                          of one set.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                          name:
                            description: PodSetName names a pod set of a Workload.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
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
                            maxItems: 8
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - name
                        type: object
                      maxItems: 18
                      type: array
                      x-kubernetes-list-type: atomic
                    requeueAfterSeconds:
                      description: RequeueAfterSeconds is how long to wait after Retry.
                      format: int32
                      minimum: 0
                      type: integer
                    retryCount:
                      description: RetryCount counts the retries.
                      format: int32
                      minimum: 0
                      type: integer
                    state:
                      description: State is the result of the check.
                      enum:
                      - Pending
                      - Ready
                      - Retry
                      - Rejected
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - name
                  - state
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              clusterName:
                description: ClusterName is the member cluster that was chosen for
                  a Workload that needs one before it is admitted.
                maxLength: 256
                type: string
              conditions:
                description: Conditions are QuotaReserved, Admitted, Evicted and Finished.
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
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              nominatedClusterNames:
                description: NominatedClusterNames is never set by the hub.
                items:
                  maxLength: 256
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              preemptionGates:
                description: PreemptionGates is never set by the hub.
                items:
                  description: PreemptionGateState is never set by the hub.
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    name:
                      maxLength: 63
                      minLength: 1
                      type: string
                    position:
                      enum:
                      - Closed
                      - Open
                      type: string
                  required:
                  - lastTransitionTime
                  - name
                  - position
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              reclaimablePods:
                description: ReclaimablePods counts the pods of each set that no longer
                  need their quota.
                items:
                  description: ReclaimablePod counts pods that no longer need quota.
                  properties:
                    count:
                      description: Count is the number of pods that no longer need
                        quota. It cannot decrease while quota is reserved.
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      description: Name is the name of the pod set.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - count
                  - name
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              requeueState:
                description: RequeueState says when an evicted Workload returns to
                  the queue.
                properties:
                  count:
                    description: Count is the number of times that the Workload has
                      been requeued.
                    format: int32
                    minimum: 0
                    type: integer
                  requeueAt:
                    description: RequeueAt is when the Workload returns to the queue.
                    format: date-time
                    type: string
                type: object
              resourceRequests:
                description: ResourceRequests lists the resources that a pending Workload
                  requests.
                items:
                  description: PodSetRequest is the total that a pod set asks for.
                  properties:
                    name:
                      description: PodSetName names a pod set of a Workload.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    resources:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: ResourceList is a set of (resource name, quantity)
                        pairs.
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              schedulingStats:
                description: SchedulingStats counts the Workload's evictions.
                properties:
                  evictions:
                    items:
                      description: EvictionCount counts the evictions for one reason.
                      properties:
                        count:
                          format: int32
                          minimum: 0
                          type: integer
                        reason:
                          maxLength: 316
                          type: string
                        underlyingCause:
                          maxLength: 316
                          type: string
                      required:
                      - count
                      - reason
                      - underlyingCause
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - reason
                    - underlyingCause
                    x-kubernetes-list-type: map
                type: object
              unhealthyNodes:
                description: UnhealthyNodes is never set by the hub.
                items:
                  description: UnhealthyNode is never set by the hub.
                  properties:
                    name:
                      maxLength: 63
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        type: object
    selectableFields:
    - jsonPath: .status.admission.clusterQueue
    served: true
    storage: true
    subresources:
      status: {}
