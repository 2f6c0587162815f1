# Two kinds of quota. The hub keeps the namespace within `compute` over the whole fleet,
# and each member keeps it within its own part of `pods`.
#
#   kubectl get federatedresourcequotas
#   kubectl scale deployment metered --replicas=9    # Scheduled=False, QuotaExceeded
apiVersion: policy.karmada.io/v1alpha1
kind: FederatedResourceQuota
metadata:
  name: compute
spec:
  overall:
    cpu: "2"
    memory: 4Gi
---
apiVersion: policy.karmada.io/v1alpha1
kind: FederatedResourceQuota
metadata:
  name: pods
spec:
  overall:
    pods: "30"
  staticAssignments:
    - clusterName: member1
      hard:
        pods: "20"
    - clusterName: member2
      hard:
        pods: "10"
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: metered
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      name: metered
  placement:
    clusterAffinity:
      clusterNames: [member1, member2]
    replicaScheduling:
      replicaSchedulingType: Divided
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: metered
spec:
  replicas: 4
  selector:
    matchLabels:
      app: metered
  template:
    metadata:
      labels:
        app: metered
    spec:
      containers:
        - name: web
          image: nginx:1.27
          resources:
            requests:
              cpu: 250m
              memory: 128Mi
