# The policy selects only the Deployment. Its ConfigMap and its ServiceAccount follow it to whichever cluster it gets.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: reports
spec:
  propagateDeps: true
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: reports}
  placement:
    spreadConstraints:
      - {spreadByField: cluster, minGroups: 1, maxGroups: 1}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: reports
data:
  FORMAT: csv
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reports
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
spec:
  replicas: 1
  selector:
    matchLabels: {app: reports}
  template:
    metadata:
      labels: {app: reports}
    spec:
      serviceAccountName: reports
      containers:
        - name: reports
          image: nginx:1.27
          envFrom:
            - configMapRef: {name: reports}
