# A change goes to member1 first. It reaches the others one at a time, once member1 has been healthy for 30 seconds.
# One that is not healthy within a minute is rolled back. See docs/concepts/rollouts.md.
#
#   kubectl set image deployment/staged app=fake/broken
#   karmadactl rollout status deployment/staged
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: staged
  # For Flux and Helm: show one member's replica counts, not the sum over all.
  annotations:
    flotilla.dev/status-counts: least-advanced
spec:
  resourceSelectors:
  - apiVersion: apps/v1
    kind: Deployment
    name: staged
  rollout:
    stages:
    - name: canary
      clusters:
        clusterNames: [member1]
      soak: 30s
    - name: others
      maxConcurrent: 1
    progressDeadline: 1m
    onFailure: Rollback
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: staged
spec:
  replicas: 2
  selector:
    matchLabels:
      app: staged
  template:
    metadata:
      labels:
        app: staged
    spec:
      containers:
      - name: app
        image: nginx:1.27
