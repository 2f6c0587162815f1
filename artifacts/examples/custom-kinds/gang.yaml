# A Volcano Job goes whole to one cluster that has capacity for all of its tasks. A FlinkDeployment is placed the same way.
# The CRD is a stand-in for the sandbox: leave it and its policy out where Volcano is installed. Apply this twice.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobs.batch.volcano.sh
spec:
  group: batch.volcano.sh
  scope: Namespaced
  names: {kind: Job, plural: jobs}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      subresources:
        status: {}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: jobs.batch.volcano.sh
spec:
  resourceSelectors:
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: jobs.batch.volcano.sh}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: jobs
spec:
  resourceSelectors:
    - {apiVersion: batch.volcano.sh/v1alpha1, kind: Job}
  placement:
    spreadConstraints:
      - {spreadByField: cluster, minGroups: 1, maxGroups: 1}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: training
spec:
  tasks:
    - name: server
      replicas: 1
      template:
        spec:
          containers:
            - {name: server, image: "trainer:1", resources: {requests: {cpu: "1"}}}
    - name: worker
      replicas: 4
      template:
        spec:
          containers:
            - {name: worker, image: "trainer:1", resources: {requests: {cpu: "2"}}}
