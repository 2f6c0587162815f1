# Cluster-scoped objects for every member, present or future, cordoned or not.
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: example-baseline
spec:
  resourceSelectors:
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      labelSelector:
        matchLabels: {example.com/baseline: "true"}
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      labelSelector:
        matchLabels: {example.com/baseline: "true"}
  placement:
    clusterTolerations:
      - {key: cluster.karmada.io/unschedulable, operator: Exists}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: example-node-reader
  labels: {example.com/baseline: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: example-batch
  labels: {example.com/baseline: "true"}
value: -10
description: Batch work that gives way to everything else.
