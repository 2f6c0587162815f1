# A kind with a scale subresource is divided with no script. Apply this twice: first the CRD has to be served.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: caches.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: caches.example.com
spec:
  resourceSelectors:
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: caches.example.com}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: caches
spec:
  resourceSelectors:
    - {apiVersion: example.com/v1, kind: Cache}
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
---
apiVersion: example.com/v1
kind: Cache
metadata:
  name: sessions
spec:
  size: 6
