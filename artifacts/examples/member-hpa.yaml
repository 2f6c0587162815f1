# Each cluster starts with one replica and scales for itself. The hub's spec.replicas follows their total.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: search
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: search}
    - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: search}
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 3
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: search
          image: nginx:1.27
          resources:
            requests: {cpu: 100m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: search
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
  minReplicas: 1 # in each cluster
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
