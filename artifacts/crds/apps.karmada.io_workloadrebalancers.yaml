---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workloadrebalancers.apps.karmada.io
spec:
  group: apps.karmada.io
  names:
    kind: WorkloadRebalancer
    listKind: WorkloadRebalancerList
    plural: workloadrebalancers
    singular: workloadrebalancer
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: WorkloadRebalancer asks, once, for workloads to be scheduled
          as if they were new.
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
            description: Spec names the workloads.
            properties:
              ttlSecondsAfterFinished:
                description: TTLSecondsAfterFinished deletes the rebalancer so long
                  after its finishTime.
                format: int32
                type: integer
              workloads:
                description: Workloads to schedule afresh.
                items:
                  description: Workload names an object on the hub.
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
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                minItems: 1
                type: array
            required:
            - workloads
            type: object
          status:
            description: Status says which of them have been asked.
            properties:
              finishTime:
                description: FinishTime is when every workload had a result.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  is about.
                format: int64
                type: integer
              observedWorkloads:
                description: ObservedWorkloads are sorted by apiVersion, kind, namespace
                  and name.
                items:
                  description: ObservedWorkload is the result for one workload.
                  properties:
                    reason:
                      description: Reason says why it failed.
                      type: string
                    result:
                      description: Result is Successful once its binding has the request,
                        or Failed.
                      type: string
                    workload:
                      description: Workload names it.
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
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                  required:
                  - workload
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
