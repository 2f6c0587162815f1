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
        description: WorkloadRebalancer is a one-time request to schedule workloads
          again as if they were new.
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
            description: Spec lists the workloads to reschedule.
            properties:
              ttlSecondsAfterFinished:
                description: TTLSecondsAfterFinished is how long after status.finishTime
                  the rebalancer is deleted.
                format: int32
                type: integer
              workloads:
                description: Workloads are the objects to reschedule.
                items:
                  description: Workload names an object on the hub.
                  properties:
                    apiVersion:
                      description: APIVersion is the API group and version of the
                        object.
                      type: string
                    kind:
                      description: Kind is the kind of the object.
                      type: string
                    name:
                      description: Name is the name of the object.
                      type: string
                    namespace:
                      description: Namespace is the namespace of the object. It is
                        empty for a cluster-scoped object.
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
            description: Status reports the result for each workload.
            properties:
              finishTime:
                description: FinishTime is when the last workload got its result.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the rebalancer
                  that this status describes.
                format: int64
                type: integer
              observedWorkloads:
                description: ObservedWorkloads has one result for each workload, sorted
                  by apiVersion, kind, namespace and name.
                items:
                  description: ObservedWorkload is the result for one workload.
                  properties:
                    reason:
                      description: Reason says why the result is Failed.
                      type: string
                    result:
                      description: Result is Successful once rescheduling has been
                        requested on the workload's binding, or else Failed.
                      type: string
                    workload:
                      description: Workload identifies the object.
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
                          description: Namespace is the namespace of the object. It
                            is empty for a cluster-scoped object.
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
