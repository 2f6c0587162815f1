# One Deployment that differs by cluster: member2 pulls from a mirror, and member3 logs more.
# The override comes first, and dependentOverrides keeps the Deployment from shipping without it.
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata:
  name: storefront
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      name: storefront
  overrideRules:
    - targetCluster:
        clusterNames: [member2]
      overriders:
        imageOverrider:
          - component: Registry
            operator: replace
            value: mirror.example:5000
    - targetCluster:
        clusterNames: [member3]
      overriders:
        plaintext:
          - path: /spec/template/spec/containers/0/env/0/value
            operator: replace
            value: debug
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: storefront
  # For Flux and Helm: show one member's replica counts, not the sum over all.
  annotations:
    flotilla.dev/status-counts: least-advanced
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      name: storefront
  dependentOverrides: [storefront]
  placement: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  replicas: 1
  selector:
    matchLabels:
      app: storefront
  template:
    metadata:
      labels:
        app: storefront
    spec:
      containers:
        - name: storefront
          image: registry.example/shop/storefront:v1
          env:
            - name: LOG_LEVEL
              value: info
