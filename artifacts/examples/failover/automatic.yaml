# Turns on automatic cluster failover for the whole fleet. A member that is not ready gets a NoExecute taint, which
# evicts every workload whose policy does not tolerate it, and loses the taint when it is ready again.
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterTaintPolicy
metadata:
  name: automatic-failover
spec:
  addOnConditions:
    - conditionType: Ready
      operator: NotIn
      statusValues: ["True"]
  removeOnConditions:
    - conditionType: Ready
      operator: In
      statusValues: ["True"]
  taints:
    - key: cluster.karmada.io/not-ready
      effect: NoExecute
