# A cluster-wide override that edits a setting inside a ConfigMap, and a container's command line, for member2.
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata:
  name: example-gateway-settings
spec:
  resourceSelectors:
    - {apiVersion: v1, kind: ConfigMap, name: gateway}
  overrideRules:
    - targetCluster:
        clusterNames: [member2]
      overriders:
        labelsOverrider:
          - {operator: add, value: {region: eu}}
        fieldOverrider:
          - fieldPath: /data/settings.yaml
            yaml:
              - {subPath: /cache/size, operator: replace, value: 512}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata:
  name: example-gateway-flags
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: gateway}
  overrideRules:
    - targetCluster:
        clusterNames: [member2]
      overriders:
        commandOverrider:
          - {containerName: gateway, operator: add, value: [nginx]}
        argsOverrider:
          - {containerName: gateway, operator: add, value: [-g, daemon off;]}
        annotationsOverrider:
          - {operator: add, value: {example.com/owner: eu-team}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: gateway
  # For Flux and Helm: show one member's replica counts, not the sum over all.
  annotations:
    flotilla.dev/status-counts: least-advanced
spec:
  resourceSelectors:
    - {apiVersion: v1, kind: ConfigMap, name: gateway}
    - {apiVersion: apps/v1, kind: Deployment, name: gateway}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gateway
data:
  settings.yaml: |
    cache:
      size: 128
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 1
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      containers:
        - name: gateway
          image: nginx:1.29
          resources:
            requests: {cpu: 100m}
