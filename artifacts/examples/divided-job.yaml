# Twelve completions, six at a time, on every cluster but member1: each of the other two makes 6, three at a time.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: jobs
spec:
  resourceSelectors:
    - {apiVersion: batch/v1, kind: Job}
  placement:
    clusterAffinity:
      exclude: [member1]
    replicaScheduling:
      replicaSchedulingType: Divided
---
apiVersion: batch/v1
kind: Job
metadata:
  name: crunch
spec:
  parallelism: 6
  completions: 12
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: crunch
          image: busybox:1.37
          command: [sleep, "5"]
