---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/managed-by: flotilla
    karmada.io/system: "true"
  name: provisioningrequestconfigs.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  names:
    kind: ProvisioningRequestConfig
    listKind: ProvisioningRequestConfigList
    plural: provisioningrequestconfigs
    shortNames:
    - prc
    singular: provisioningrequestconfig
  scope: Cluster
  versions:
  - deprecated: true
    deprecationWarning: This version is deprecated. Use v1beta2 instead.
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ProvisioningRequestConfig configures an admission check that
          asks an autoscaler for nodes.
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
            description: ProvisioningRequestConfigSpec says what to request from the
              autoscaler, and how to retry.
            properties:
              managedResources:
                description: ManagedResources limits requests to the pod sets that
                  request one of these resources. If it is empty, all are included.
                items:
                  description: ResourceName is the name identifying various resources
                    in a ResourceList.
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              parameters:
                additionalProperties:
                  description: Parameter is a value for the autoscaler.
                  maxLength: 255
                  type: string
                description: Parameters are passed to the autoscaler.
                maxProperties: 100
                type: object
              podSetMergePolicy:
                description: PodSetMergePolicy merges similar pod sets into one item
                  of the request.
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                type: string
              podSetUpdates:
                description: PodSetUpdates copies details from a provisioned request
                  to the admitted pods.
                properties:
                  nodeSelector:
                    description: NodeSelector lists the entries to add to the pods'
                      nodeSelector.
                    items:
                      description: NodeSelectorFromDetail is one item of a nodeSelector.
                      properties:
                        key:
                          description: Key is the node label to select by.
                          maxLength: 317
                          minLength: 1
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          type: string
                        valueFromProvisioningClassDetail:
                          description: ValueFromProvisioningClassDetail is a key of
                            the request's status.provisioningClassDetails.
                          maxLength: 32768
                          minLength: 1
                          type: string
                      required:
                      - key
                      - valueFromProvisioningClassDetail
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    x-kubernetes-list-type: map
                type: object
              provisioningClassName:
                description: ProvisioningClassName is passed to the autoscaler.
                maxLength: 253
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              retryStrategy:
                default:
                  backoffBaseSeconds: 60
                  backoffLimitCount: 3
                  backoffMaxSeconds: 1800
                description: RetryStrategy says how a failed request is retried.
                properties:
                  backoffBaseSeconds:
                    default: 60
                    description: BackoffBaseSeconds is the first wait, which then
                      doubles.
                    format: int32
                    type: integer
                  backoffLimitCount:
                    default: 3
                    description: BackoffLimitCount is the number of retries.
                    format: int32
                    type: integer
                  backoffMaxSeconds:
                    default: 1800
                    description: BackoffMaxSeconds is the longest wait.
                    format: int32
                    type: integer
                type: object
            required:
            - provisioningClassName
            type: object
        type: object
    served: true
    storage: false
  - name: v1beta2
    schema:
      openAPIV3Schema:
        description: ProvisioningRequestConfig configures an admission check that
          asks an autoscaler for nodes.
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
            description: ProvisioningRequestConfigSpec says what to request from the
              autoscaler, and how to retry.
            properties:
              managedResources:
                description: ManagedResources limits requests to the pod sets that
                  request one of these resources. If it is empty, all are included.
                items:
                  description: ResourceName is the name identifying various resources
                    in a ResourceList.
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              parameters:
                additionalProperties:
                  description: Parameter is a value for the autoscaler.
                  maxLength: 255
                  type: string
                description: Parameters are passed to the autoscaler.
                maxProperties: 100
                type: object
              podSetMergePolicy:
                description: PodSetMergePolicy merges similar pod sets into one item
                  of the request.
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                type: string
              podSetUpdates:
                description: PodSetUpdates copies details from a provisioned request
                  to the admitted pods.
                properties:
                  nodeSelector:
                    description: NodeSelector lists the entries to add to the pods'
                      nodeSelector.
                    items:
                      description: NodeSelectorFromDetail is one item of a nodeSelector.
                      properties:
                        key:
                          description: Key is the node label to select by.
                          maxLength: 317
                          minLength: 1
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          type: string
                        valueFromProvisioningClassDetail:
                          description: ValueFromProvisioningClassDetail is a key of
                            the request's status.provisioningClassDetails.
                          maxLength: 32768
                          minLength: 1
                          type: string
                      required:
                      - key
                      - valueFromProvisioningClassDetail
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    x-kubernetes-list-type: map
                type: object
              provisioningClassName:
                description: ProvisioningClassName is passed to the autoscaler.
                maxLength: 253
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              retryStrategy:
                default:
                  backoffBaseSeconds: 60
                  backoffLimitCount: 3
                  backoffMaxSeconds: 1800
                description: RetryStrategy says how a failed request is retried.
                properties:
                  backoffBaseSeconds:
                    default: 60
                    description: BackoffBaseSeconds is the first wait, which then
                      doubles.
                    format: int32
                    type: integer
                  backoffLimitCount:
                    default: 3
                    description: BackoffLimitCount is the number of retries.
                    format: int32
                    type: integer
                  backoffMaxSeconds:
                    default: 1800
                    description: BackoffMaxSeconds is the longest wait.
                    format: int32
                    type: integer
                type: object
            required:
            - provisioningClassName
            type: object
        type: object
    served: true
    storage: true
