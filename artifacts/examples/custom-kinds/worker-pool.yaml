# A custom kind with no scale subresource and no conditions, divided and summed by scripts.
# Apply it twice if the first time the hub does not yet serve WorkerPool.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workerpools.example.com
spec:
  group: example.com
  names: {kind: WorkerPool, plural: workerpools}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [workers]
              properties:
                workers: {type: integer, minimum: 0}
                paused: {type: boolean}
            status:
              type: object
              properties:
                running: {type: integer}
---
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata:
  name: workerpools
spec:
  target: {apiVersion: example.com/v1, kind: WorkerPool}
  customizations:
    replicaResource:
      luaScript: |
        function GetReplicas(obj)
          return obj.spec.workers, {resourceRequest = {cpu = "100m"}}
        end
    replicaRevision:
      luaScript: |
        function ReviseReplica(obj, replicas)
          obj.spec.workers = replicas
          return obj
        end
    retention:
      luaScript: |
        function Retain(desired, observed)
          desired.spec.paused = observed.spec.paused
          return desired
        end
    healthInterpretation:
      luaScript: |
        function InterpretHealth(observed)
          return observed.status ~= nil and observed.status.running == observed.spec.workers
        end
    statusAggregation:
      luaScript: |
        function AggregateStatus(obj, items)
          obj.status = {running = 0}
          for _, item in ipairs(items or {}) do
            obj.status.running = obj.status.running + (item.status and item.status.running or 0)
          end
          return obj
        end
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: workerpools
spec:
  resourceSelectors:
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: workerpools.example.com}
  placement: {}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: render
spec:
  resourceSelectors:
    - {apiVersion: example.com/v1, kind: WorkerPool, name: render}
  placement:
    clusterAffinity:
      clusterNames: [member1, member2]
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
---
apiVersion: example.com/v1
kind: WorkerPool
metadata:
  name: render
spec:
  workers: 6
