# A platform team's default for a tier, and an application team's own policy that takes one object from it.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: backends
  # For Flux and Helm: show one member's replica counts, not the sum over all.
  annotations:
    flotilla.dev/status-counts: least-advanced
spec:
  resourceSelectors:
    - apiVersion: apps/v1
      kind: Deployment
      labelSelector:
        matchLabels: {tier: backend}
  # An edit of this policy moves each Deployment only at its own next release.
  activationPreference: Lazy
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: ledger
  # For Flux and Helm: show one member's replica counts, not the sum over all.
  annotations:
    flotilla.dev/status-counts: least-advanced
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: ledger}
  priority: 10
  preemption: Always
  # Deleting the Deployment on the hub leaves it running on the members.
  preserveResourcesOnDeletion: true
  suspension:
    dispatchingOnClusters:
      # List a cluster here to freeze its copy.
      clusterNames: []
  placement:
    clusterAffinity:
      clusterNames: [member1, member2]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  labels: {tier: backend}
spec:
  replicas: 1
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: search
          image: nginx:1.29
          resources:
            requests: {cpu: 100m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
  labels:
    tier: backend
    # With Always, the hub rejects its deletion.
    resourcetemplate.karmada.io/deletion-protected: Never
spec:
  replicas: 1
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      containers:
        - name: ledger
          image: nginx:1.29
          resources:
            requests: {cpu: 100m}
