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
