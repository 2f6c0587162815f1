---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusters.cluster.karmada.io
spec:
  group: cluster.karmada.io
  names:
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .spec.syncMode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.zones
      name: Zones
      priority: 1
      type: string
    - jsonPath: .spec.region
      name: Region
      priority: 1
      type: string
    - jsonPath: .spec.provider
      name: Provider
      priority: 1
      type: string
    - jsonPath: .spec.apiEndpoint
      name: API-Endpoint
      priority: 1
      type: string
    - jsonPath: .spec.proxyURL
      name: Proxy-URL
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Cluster is a member cluster that is registered with the hub.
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
            description: Spec says how to connect to the member cluster and where
              it is located.
            properties:
              apiEndpoint:
                description: APIEndpoint is the URL of the member's API server.
                type: string
              id:
                description: ID identifies the member whatever its name. It is the
                  UID of the member's kube-system namespace.
                type: string
              impersonatorSecretRef:
                description: ImpersonatorSecretRef names the Secret on the hub whose
                  "token" may only impersonate users on the member.
                properties:
                  name:
                    description: Name is the Secret's name.
                    type: string
                  namespace:
                    description: Namespace is where the Secret is.
                    type: string
                required:
                - name
                - namespace
                type: object
              insecureSkipTLSVerification:
                description: InsecureSkipTLSVerification makes the hub accept any
                  serving certificate from the member.
                type: boolean
              provider:
                description: Provider names the cloud or other platform that hosts
                  the member.
                type: string
              proxyHeader:
                additionalProperties:
                  type: string
                description: ProxyHeader holds the headers to send to the proxy. Commas
                  separate the values of one header.
                type: object
              proxyURL:
                description: ProxyURL is an http, https or socks5 proxy through which
                  the hub connects to the member.
                type: string
              region:
                description: Region names the region in which the member runs.
                type: string
              resourceModels:
                description: ResourceModels define the grades into which nodes are
                  sorted by their available resources.
                items:
                  description: ResourceModel is one grade of node.
                  properties:
                    grade:
                      description: Grade numbers the model. Nodes in a higher grade
                        have more resources available.
                      format: int32
                      type: integer
                    ranges:
                      description: Ranges give the bounds on the available resources
                        of a node in this grade.
                      items:
                        description: ResourceModelRange bounds one resource.
                        properties:
                          max:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Max is the upper bound of the range, and
                              is not included in it.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          min:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Min is the lower bound of the range, and
                              is included in it.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          name:
                            description: Name is the resource, such as cpu or memory.
                            type: string
                        required:
                        - max
                        - min
                        - name
                        type: object
                      type: array
                  required:
                  - grade
                  - ranges
                  type: object
                type: array
              secretRef:
                description: SecretRef names the Secret on the hub that holds the
                  member's "token" and "caBundle".
                properties:
                  name:
                    description: Name is the Secret's name.
                    type: string
                  namespace:
                    description: Namespace is where the Secret is.
                    type: string
                required:
                - name
                - namespace
                type: object
              syncMode:
                description: SyncMode is Push when the hub connects to the member,
                  and Pull when an agent in the member connects to the hub.
                enum:
                - Push
                - Pull
                type: string
              taints:
                description: Taints keep new placements off the cluster unless their
                  policy tolerates them.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
              zone:
                description: Zone is the older form of zones, for a single zone. The
                  hub moves its value into zones on write.
                type: string
              zones:
                description: Zones are the zones that the member spans.
                items:
                  type: string
                type: array
            required:
            - syncMode
            type: object
          status:
            description: Status is the most recently observed state of the member
              cluster.
            properties:
              apiEnablements:
                description: APIEnablements lists the kinds that the member serves.
                items:
                  description: APIEnablement lists the resources of one group and
                    version.
                  properties:
                    groupVersion:
                      description: GroupVersion is the API group and version, written
                        as in an object's apiVersion.
                      type: string
                    resources:
                      description: Resources lists the resources served in this version,
                        without their subresources.
                      items:
                        description: APIResource is one served kind.
                        properties:
                          kind:
                            description: Kind is the kind of the resource's objects.
                            type: string
                          name:
                            description: Name is the plural name of the resource,
                              as used in URLs.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                  required:
                  - groupVersion
                  type: object
                type: array
              conditions:
                description: Conditions include Ready and CompleteAPIEnablements.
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
                type: array
              kubernetesVersion:
                description: KubernetesVersion is the version of the member's API
                  server.
                type: string
              nodeSummary:
                description: NodeSummary counts the member's nodes.
                properties:
                  readyNum:
                    description: ReadyNum counts the nodes whose Ready condition is
                      true.
                    format: int32
                    type: integer
                  totalNum:
                    description: TotalNum counts all of the member's nodes, ready
                      or not.
                    format: int32
                    type: integer
                type: object
              remedyActions:
                description: RemedyActions is reserved for other controllers. The
                  hub neither reads nor writes it.
                items:
                  type: string
                type: array
              resourceSummary:
                description: ResourceSummary totals the member's resources.
                properties:
                  allocatable:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Allocatable is the sum of what all nodes offer to
                      pods.
                    type: object
                  allocatableModelings:
                    description: AllocatableModelings counts the nodes in each grade
                      of spec.resourceModels.
                    items:
                      description: AllocatableModeling counts the nodes of one grade.
                      properties:
                        count:
                          description: Count says how many nodes fall into this grade.
                          format: int32
                          type: integer
                        grade:
                          description: Grade refers to an item of spec.resourceModels.
                          format: int32
                          type: integer
                      required:
                      - count
                      - grade
                      type: object
                    type: array
                  allocated:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Allocated is the sum of the requests of unfinished
                      pods that are bound to a node.
                    type: object
                  allocating:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Allocating is the sum of the requests of pods that
                      are not yet bound to a node.
                    type: object
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
