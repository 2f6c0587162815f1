# Twelve replicas divided 1:2:3, so member1 runs 2, member2 runs 4 and member3 runs 6.
# The Service and the ConfigMap have no replicas, so every cluster gets them whole.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: web
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: web}
    - {apiVersion: v1, kind: Service, name: web}
    - {apiVersion: v1, kind: ConfigMap, name: web}
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      weightPreference:
        staticWeightList:
          - {targetCluster: {clusterNames: [member1]}, weight: 1}
          - {targetCluster: {clusterNames: [member2]}, weight: 2}
          - {targetCluster: {clusterNames: [member3]}, weight: 3}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  index.html: Hello from the fleet.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 12
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
          volumeMounts:
            - {name: site, mountPath: /usr/share/nginx/html}
      volumes:
        - name: site
          configMap: {name: web}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - port: 80
