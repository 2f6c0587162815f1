# A TensorFlow job that runs whole on one member, with the ConfigMap that it reads.
# First choose the members that may run it:
#   kubectl label cluster member1 member2 flotilla.dev/tfjob-controller=true
# Then: kubectl wait --for=condition=Succeeded tfjob/mnist
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: tfjobs
spec:
  resourceSelectors:
    - {apiVersion: kubeflow.org/v1, kind: TFJob}
  propagateDeps: true
  # Any member that serves TFJob and has capacity for every replica.
  placement: {}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: mnist-settings
data:
  EPOCHS: "3"
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: mnist
  # To wait for quota, name a LocalQueue:
  # labels: {kueue.x-k8s.io/queue-name: research}
spec:
  runPolicy:
    cleanPodPolicy: Running
    backoffLimit: 3
    ttlSecondsAfterFinished: 86400
  tfReplicaSpecs:
    PS:
      replicas: 1
      template:
        spec:
          containers:
            - name: tensorflow
              image: example.com/mnist:v1
              resources:
                requests: {cpu: 500m}
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        spec:
          containers:
            - name: tensorflow
              image: example.com/mnist:v1
              envFrom:
                - configMapRef: {name: mnist-settings}
              resources:
                requests: {cpu: "1"}
