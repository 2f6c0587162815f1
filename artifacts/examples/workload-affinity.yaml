# Two instances of one service, each packed into as few clusters as can hold it, and never in the same cluster.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: example-critical
value: 1000
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: ingest
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      labelSelector:
        matchLabels: {service: ingest}
  # When capacity is short, these get it first.
  schedulePriority: {priorityClassSource: KubePriorityClass, priorityClassName: example-critical}
  placement:
    workloadAffinity:
      antiAffinity: {groupByLabelKey: service}
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Aggregated
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest-a
  labels: {service: ingest}
spec:
  replicas: 3
  selector:
    matchLabels: {app: ingest-a}
  template:
    metadata:
      labels: {app: ingest-a}
    spec:
      containers:
        - name: ingest-a
          image: nginx:1.29
          resources:
            requests: {cpu: 100m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest-b
  labels: {service: ingest}
spec:
  replicas: 3
  selector:
    matchLabels: {app: ingest-b}
  template:
    metadata:
      labels: {app: ingest-b}
    spec:
      containers:
        - name: ingest-b
          image: nginx:1.29
          resources:
            requests: {cpu: 100m}
