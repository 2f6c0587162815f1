# Six replicas divided by available capacity between member1 and member2. What they cannot hold overflows to member3.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: render
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: render}
  placement:
    clusterAffinities:
      - affinityName: own
        clusterNames: [member1, member2]
        overflowAffinities:
          - {affinityName: rented, clusterNames: [member3]}
    replicaScheduling:
      replicaSchedulingType: Divided
      weightPreference:
        dynamicWeight: AvailableReplicas
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: render
spec:
  replicas: 6
  selector:
    matchLabels: {app: render}
  template:
    metadata:
      labels: {app: render}
    spec:
      containers:
        - name: render
          image: nginx:1.27
          resources:
            requests: {cpu: "2", memory: 4Gi}
