# Runs in one cluster, and moves to another if it stays unhealthy there for two minutes.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: checkout
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      name: checkout
  propagateDeps: true
  failover:
    application:
      decisionConditions:
        tolerationSeconds: 120
      purgeMode: Gracefully
      gracePeriodSeconds: 300
      # To carry state over, use purgeMode Directly with no grace period, and label the new copy from the old one's status:
      # statePreservation:
      #   rules:
      #     - {aliasLabelName: example.com/previous-replicas, jsonPath: "{.replicas}"}
  placement:
    spreadConstraints:
      - spreadByField: cluster
        minGroups: 1
        maxGroups: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
spec:
  replicas: 2
  selector:
    matchLabels:
      app: checkout
  template:
    metadata:
      labels:
        app: checkout
    spec:
      containers:
        - name: checkout
          image: nginx:1.29
