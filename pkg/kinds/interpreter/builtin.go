package interpreter

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

func init() {
	Register(
		apiServiceKind, autoscalerKind, budgetKind, claimKind, clusterRoleKind, cronJobKind, daemonSetKind, deploymentKind,
		ingressKind, jobKind, namespaceKind, podKind, replicaSetKind, replicationControllerKind, secretKind, serviceKind,
		serviceAccountKind, serviceImportKind, statefulSetKind, volumeKind,
	)
}

// builtInGroups are the API groups that need no CRD.
var builtInGroups = func() sets.Set[string] {
	groups := sets.New(apiextensionsv1.GroupName, "apiregistration.k8s.io")
	for _, version := range clientgoscheme.Scheme.PrioritizedVersionsAllGroups() {
		groups.Insert(version.Group)
	}
	return groups
}()

// MayMakePods reports whether objects of a kind can lead to pods. Those of any custom kind may.
func MayMakePods(kind schema.GroupKind) bool {
	return Lookup(kind).PodSets != nil || Lookup(kind).unscheduledPods != nil || !clientgoscheme.Scheme.IsGroupRegistered(kind.Group)
}
