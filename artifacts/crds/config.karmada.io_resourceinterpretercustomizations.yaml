---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: resourceinterpretercustomizations.config.karmada.io
spec:
  group: config.karmada.io
  names:
    categories:
    - karmada-io
    kind: ResourceInterpreterCustomization
    listKind: ResourceInterpreterCustomizationList
    plural: resourceinterpretercustomizations
    shortNames:
    - ric
    singular: resourceinterpretercustomization
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.target.apiVersion
      name: Target-API-Version
      type: string
    - jsonPath: .spec.target.kind
      name: Target-Kind
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ResourceInterpreterCustomization tells the hub, in Lua, how to
          read and change objects of one kind.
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
            description: Spec names the kind and holds its scripts.
            properties:
              customizations:
                description: Customizations holds the scripts, at most one for each
                  operation.
                properties:
                  componentResource:
                    description: ComponentResource defines GetComponents(obj), which
                      returns the pod templates of a workload that has several.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                  dependencyInterpretation:
                    description: DependencyInterpretation defines GetDependencies(obj),
                      which returns the objects that obj needs.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                  healthInterpretation:
                    description: HealthInterpretation defines InterpretHealth(observed),
                      which returns whether a copy is healthy.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                  replicaResource:
                    description: ReplicaResource defines GetReplicas(obj), which returns
                      the replica count and the requirements of one replica.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                  replicaRevision:
                    description: ReplicaRevision defines ReviseReplica(obj, replicas),
                      which returns obj with its replica count set.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                  retention:
                    description: Retention defines Retain(desired, observed), which
                      returns desired with the fields that the member's copy keeps.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                  statusAggregation:
                    description: StatusAggregation defines AggregateStatus(obj, items),
                      which returns obj with the combined status of its copies.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                  statusReflection:
                    description: StatusReflection defines ReflectStatus(observed),
                      which returns the part of a copy's status to report to the hub.
                    properties:
                      luaScript:
                        description: LuaScript is the source code. It must define
                          the operation's function as a global.
                        type: string
                    required:
                    - luaScript
                    type: object
                type: object
              target:
                description: Target is the kind to which the scripts apply.
                properties:
                  apiVersion:
                    description: APIVersion is the API group and version of the kind.
                    type: string
                  kind:
                    description: Kind is the name of the kind.
                    type: string
                required:
                - apiVersion
                - kind
                type: object
            required:
            - customizations
            - target
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
