# Schedules the Deployment of weighted-deployment.yaml afresh, as after a failed cluster has returned.
apiVersion: apps.karmada.io/v1alpha1
kind: WorkloadRebalancer
metadata:
  name: example
spec:
  workloads:
    - {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
  ttlSecondsAfterFinished: 3600
