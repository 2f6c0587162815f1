---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/managed-by: flotilla
    karmada.io/system: "true"
  name: tfjobs.kubeflow.org
spec:
  group: kubeflow.org
  names:
    kind: TFJob
    listKind: TFJobList
    plural: tfjobs
    singular: tfjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[-1:].type
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: TFJob is a distributed TensorFlow job.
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
            description: TFJobSpec describes the job.
            properties:
              enableDynamicWorker:
                description: EnableDynamicWorker allows the number of workers to change
                  while the job runs.
                type: boolean
              runPolicy:
                description: RunPolicy controls the job's lifecycle.
                properties:
                  activeDeadlineSeconds:
                    description: ActiveDeadlineSeconds is how long after its start
                      the job is failed if it has not finished.
                    format: int64
                    type: integer
                  backoffLimit:
                    description: BackoffLimit is the number of restarts at which the
                      job is failed.
                    format: int32
                    type: integer
                  cleanPodPolicy:
                    description: CleanPodPolicy says which pods are deleted when the
                      job finishes. It defaults to None.
                    type: string
                  managedBy:
                    description: ManagedBy names the controller that runs the job.
                      It is immutable.
                    type: string
                  schedulingPolicy:
                    description: SchedulingPolicy is used only by a gang scheduler.
                    properties:
                      minAvailable:
                        format: int32
                        type: integer
                      minResources:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: ResourceList is a set of (resource name, quantity)
                          pairs.
                        type: object
                      priorityClass:
                        type: string
                      queue:
                        type: string
                        x-kubernetes-validations:
                        - message: spec.runPolicy.schedulingPolicy.queue is immutable
                          rule: self == oldSelf
                      scheduleTimeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  suspend:
                    default: false
                    description: Suspend, while it is true, deletes the job's pods
                      and creates no new ones.
                    type: boolean
                  ttlSecondsAfterFinished:
                    description: TTLSecondsAfterFinished is how long after it finishes
                      the job is deleted.
                    format: int32
                    type: integer
                type: object
              successPolicy:
                description: SuccessPolicy is empty, or AllWorkers to have the job
                  succeed only once every worker has.
                type: string
              tfReplicaSpecs:
                additionalProperties:
                  description: ReplicaSpec describes the pods of one role.
                  properties:
                    replicas:
                      description: Replicas is the number of pods in the role. It
                        defaults to 1.
                      format: int32
                      type: integer
                    restartPolicy:
                      description: RestartPolicy says what happens when a pod fails.
                        It defaults to Never.
                      type: string
                    template:
                      description: Template describes each pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                description: TFReplicaSpecs describes the pods of each role. The keys
                  are Chief, Master, PS, Worker and Evaluator, in any letter case.
                type: object
            required:
            - tfReplicaSpecs
            type: object
          status:
            description: JobStatus reports a job's progress.
            properties:
              completionTime:
                description: CompletionTime is when the job finished.
                format: date-time
                type: string
              conditions:
                description: Conditions are in the order of their last change.
                items:
                  description: JobCondition is one aspect of the state of a job.
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    lastUpdateTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      description: ConditionType names a JobCondition.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              lastReconcileTime:
                description: LastReconcileTime is never set by Flotilla.
                format: date-time
                type: string
              replicaStatuses:
                additionalProperties:
                  description: ReplicaStatus counts the pods of one role.
                  properties:
                    active:
                      format: int32
                      type: integer
                    failed:
                      format: int32
                      type: integer
                    labelSelector:
                      description: |-
                        A label selector is a label query over a set of resources. The result of matchLabels and
                        matchExpressions are ANDed. An empty label selector matches all objects. A null
                        label selector matches no objects.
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
                    selector:
                      type: string
                    succeeded:
                      format: int32
                      type: integer
                  type: object
                description: ReplicaStatuses counts the pods of each role.
                type: object
              startTime:
                description: StartTime is when the job was last started or resumed.
                format: date-time
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
