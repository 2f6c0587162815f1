# A full copy on exactly two clusters. If one of them leaves the fleet, another takes its place.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: redundant
  annotations:
    # The hub shows 2 ready of 2, where the sum would be 4 of 2.
    flotilla.dev/status-counts: least-advanced
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      labelSelector:
        matchLabels: {availability: redundant}
  placement:
    spreadConstraints:
      - {spreadByField: cluster, minGroups: 2, maxGroups: 2}
    replicaScheduling:
      replicaSchedulingType: Duplicated
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: {availability: redundant}
spec:
  replicas: 2
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      containers:
        - name: gateway
          image: nginx:1.27
