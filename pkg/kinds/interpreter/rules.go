// Package interpreter knows what is particular to each kind: how many replicas it asks for, which fields
// belong to the hub and which to a member, when a copy is healthy, and how the copies' statuses add up.
//
// Every function is pure and leaves its input as it was. Results share unchanged maps with their input.
package interpreter

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// rule holds one kind's part in each exported function. Any of them may be nil.
type rule struct {
	workload func(template fields) (*Workload, error)
	strip    func(manifest fields) fields
	revise   func(manifest fields, share workv1alpha2.TargetCluster) fields
	retain   func(desired, observed fields) fields
	// reflect returns a pointer to the kind's status item.
	reflect   func(observed fields) (item any, healthy bool, err error)
	progress  func(status *runtime.RawExtension) Progress
	aggregate func(template fields, fleet Fleet) (status map[string]any, changed bool, err error)
}

var rules = map[schema.GroupKind]rule{
	{Kind: "Namespace"}:             namespaceRule,
	{Kind: "PersistentVolume"}:      volumeRule,
	{Kind: "PersistentVolumeClaim"}: claimRule,
	{Kind: "Pod"}:                   podRule,
	{Kind: "Secret"}:                secretRule,
	{Kind: "Service"}:               serviceRule,
	{Kind: "ServiceAccount"}:        serviceAccountRule,
	{Group: "apiregistration.k8s.io", Kind: "APIService"}:     apiServiceRule,
	{Group: "apps", Kind: "DaemonSet"}:                        daemonSetRule,
	{Group: "apps", Kind: "Deployment"}:                       deploymentRule,
	{Group: "apps", Kind: "ReplicaSet"}:                       replicaSetRule,
	{Group: "apps", Kind: "StatefulSet"}:                      statefulSetRule,
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:   autoscalerRule,
	{Group: "batch", Kind: "CronJob"}:                         cronJobRule,
	{Group: "batch", Kind: "Job"}:                             jobRule,
	{Group: "networking.k8s.io", Kind: "Ingress"}:             ingressRule,
	{Group: "policy", Kind: "PodDisruptionBudget"}:            budgetRule,
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}: clusterRoleRule,

	tfJobKind:      trainingRule,
	pyTorchJobKind: trainingRule,
}

func ruleFor(obj *unstructured.Unstructured) rule {
	return rules[obj.GroupVersionKind().GroupKind()]
}
