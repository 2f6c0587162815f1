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
          Work is one object as one member should have it. The hub computes Works from templates and bindings and does
          not store them, so only their status can be written.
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
            description: Spec is what the member should have.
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
                description: Withdrawal says why and how the copy is to go. Only a
                  terminating Work has it.
                properties:
                  cause:
                    description: Cause is why the copy is no longer wanted. Only TemplateDeleted
                      lets data go.
                    type: string
                  exclusive:
                    description: Exclusive is set if the copy's replacement waits
                      until the copy's pods are gone.
                    type: boolean
                  orphanPods:
                    description: OrphanPods deletes the copy and leaves its pods,
                      as the deletion of its template asked.
                    type: boolean
                  protected:
                    description: Protected is set if the template had the label deletion-protected,
                      which may not have reached the copy.
                    type: boolean
                  prune:
                    description: Prune deletes a retained copy with all that it holds.
                      karmadactl prune sets it.
                    type: boolean
                  withdrawnEarlier:
                    description: WithdrawnEarlier is set if the template was deleted
                      after the copy had been withdrawn for another cause.
                    type: boolean
                type: object
              workload:
                description: Workload holds the object.
                properties:
                  manifests:
                    description: Manifests has exactly one item.
                    items:
                      description: Manifest is a whole Kubernetes object.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
            type: object
          status:
            description: Status is the agent's report.
            properties:
              conditions:
                description: Conditions are Applied and Dispatching. Their observedGeneration
                  says which Work they are about.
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
                description: ManifestStatuses has one item while the member has the
                  copy.
                items:
                  description: ManifestStatus is the state of a member's copy.
                  properties:
                    health:
                      description: Health of the copy.
                      enum:
                      - Healthy
                      - Unhealthy
                      - Unknown
                      type: string
                    identifier:
                      description: Identifier names the copy.
                      properties:
                        group:
                          description: Group of its API.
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
                        ordinal:
                          description: Ordinal is its index in the Work's manifests.
                          type: integer
                        resource:
                          description: Resource is the plural used in URLs.
                          type: string
                        version:
                          description: Version of its API.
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
                description: Retained is the reason. It is empty if the copy was not
                  retained.
                type: string
              running:
                description: Running is set if the retained copy may still run pods.
                type: boolean
              withdrawn:
                description: |-
                  Withdrawn confirms that the copy is gone, released or retained, by quoting the Work's flotilla.dev/withdrawal
                  annotation.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
