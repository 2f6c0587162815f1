package v1alpha1

// Conditions of a Cluster.
const (
	ConditionReady                  = "Ready"
	ConditionCompleteAPIEnablements = "CompleteAPIEnablements"
)

// Taints that the hub and karmadactl set. Their effect is NoSchedule.
const (
	TaintNotReady      = "cluster.karmada.io/not-ready"
	TaintUnreachable   = "cluster.karmada.io/unreachable"
	TaintUnschedulable = "cluster.karmada.io/unschedulable"
)

// Keys of the Secrets that a Cluster refers to.
const (
	SecretTokenKey = "token"
	SecretCAKey    = "caBundle"
)

const (
	// Finalizer keeps a Cluster until its member has confirmed every removal.
	Finalizer = "karmada.io/cluster-controller"
	// SystemLabel is "true" on execution namespaces and on the objects that karmadactl join creates.
	SystemLabel = "karmada.io/system"
	// ExecutionNamespacePrefix and a cluster's name make the namespace of that cluster's Works.
	ExecutionNamespacePrefix = "karmada-es-"
)
