---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: works.work.karmada.io
spec:
  group: work.karmada.io
  names:
    categories:
    - karmada-io
    kind: Work
    listKind: WorkList
    plural: works
    shortNames:
    - wk
    singular: work
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.workload.manifests[*].kind
      name: Workload-Kind
      type: string
    - jsonPath: .status.conditions[?(@.type=="Applied")].status
      name: Applied
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Work is the desired state of one object on one member cluster. The hub computes Works from the objects and their
          bindings and does not store them, so only their status can be written.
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
            description: Spec is the desired state on the member cluster.
            properties:
              preserveResourcesOnDeletion:
                description: PreserveResourcesOnDeletion leaves the copy running,
                  unmanaged, when the Work is deleted.
                type: boolean
              suspendDispatching:
                description: SuspendDispatching leaves the member's copy as it is.
                  It does not stop a deletion.
                type: boolean
              withdrawal:
                description: Withdrawal says why and how the copy is to be removed.
                  It is set only on a terminating Work.
                properties:
                  cause:
                    description: Cause is why the copy is no longer wanted. Only TemplateDeleted
                      allows data to be deleted with it.
                    type: string
                  exclusive:
                    description: Exclusive is true if the copy's replacement is not
                      created until the copy's pods are gone.
                    type: boolean
                  orphanPods:
                    description: OrphanPods deletes the copy but not its pods, because
                      the object on the hub was deleted in that way.
                    type: boolean
                  protected:
                    description: Protected is true if the object on the hub had the
                      deletion-protected label, which may not have reached the copy.
                    type: boolean
                  prune:
                    description: Prune deletes a retained copy together with its data.
                      It is set by karmadactl prune.
                    type: boolean
                  withdrawnEarlier:
                    description: WithdrawnEarlier is true if the object was deleted
                      on the hub after the copy had been withdrawn for another cause.
                    type: boolean
                type: object
              workload:
                description: Workload holds the manifest to apply.
                properties:
                  manifests:
                    description: Manifests holds the object. It always has exactly
                      one item.
                    items:
                      description: Manifest is a whole Kubernetes object.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
            type: object
          status:
            description: Status is what the member's agent has reported.
            properties:
              conditions:
                description: Conditions are Applied and Dispatching. Their observedGeneration
                  says which generation of the Work they describe.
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
              manifestStatuses:
                description: ManifestStatuses reports on the copy. It has one item
                  while the member has the copy.
                items:
                  description: ManifestStatus is the state of a member's copy.
                  properties:
                    health:
                      description: Health says whether the copy is healthy.
                      enum:
                      - Healthy
                      - Unhealthy
                      - Unknown
                      type: string
                    identifier:
                      description: Identifier names the copy.
                      properties:
                        group:
                          description: Group is the API group of the object.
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
                        ordinal:
                          description: Ordinal is the index of the object in the Work's
                            manifests.
                          type: integer
                        resource:
                          description: Resource is the plural name of the resource,
                            as used in URLs.
                          type: string
                        version:
                          description: Version is the API version of the object.
                          type: string
                      required:
                      - kind
                      - name
                      - ordinal
                      - resource
                      - version
                      type: object
                    status:
                      description: Status is the part of the copy's status that the
                        hub needs.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - identifier
                  type: object
                type: array
              retained:
                description: Retained says why the member kept the copy. It is empty
                  if the copy was not retained.
                type: string
              running:
                description: Running is true if the retained copy may still run pods.
                type: boolean
              withdrawn:
                description: Withdrawn echoes the Work's flotilla.dev/withdrawal annotation
                  to confirm that the copy is deleted, released or retained.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
