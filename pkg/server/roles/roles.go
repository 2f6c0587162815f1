package roles

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	_ "github.com/flotilla-federation/flotilla/pkg/kinds" // Registers the kinds.
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// The roles to bind.
const (
	Viewer         = "flotilla:viewer"
	NamespaceOwner = "flotilla:namespace-owner"
)

// Reviewer names a role and its binding to every user. It reveals nothing, as an answer holds only what its caller may read.
const Reviewer = "flotilla:reviewer"

// A ClusterRole with one of these labels set to "true" adds its rules. An owner gets what a viewer does.
const (
	ViewerLabel         = "flotilla.dev/aggregate-to-viewer"
	NamespaceOwnerLabel = "flotilla.dev/aggregate-to-namespace-owner"
)

const (
	kubernetesLabel = "rbac.authorization.k8s.io/aggregate-to-"
	managedByLabel  = "app.kubernetes.io/managed-by"
	manager         = "flotilla"
)

// All returns the roles. They take in Kubernetes' view and edit and add nothing to those, so that whoever holds one
// of them gains nothing by an upgrade. Resources are named one by one, as their groups also hold Works and the proxy.
func All() []*rbacv1.ClusterRole {
	read := []string{"get", "list", "watch"}
	write := []string{"create", "update", "patch", "delete", "deletecollection"}
	reviewer := named(Reviewer)
	reviewer.Rules = []rbacv1.PolicyRule{allow([]string{"create"}, reviewv1alpha1.GroupVersion.Group, reviewv1alpha1.Explanations, reviewv1alpha1.Plans)}
	return []*rbacv1.ClusterRole{
		reviewer,
		aggregated(Viewer, kubernetesLabel+"view", ViewerLabel),
		aggregated(NamespaceOwner, kubernetesLabel+"view", kubernetesLabel+"edit", ViewerLabel, NamespaceOwnerLabel),
		component("flotilla:aggregate-to-viewer", ViewerLabel, read,
			allow(read, "apiextensions.k8s.io", "customresourcedefinitions"),
			allow(read, "apps.karmada.io", "workloadrebalancers"),
			allow(read, "autoscaling.x-k8s.io", "provisioningrequests"),
			allow(read, "cluster.karmada.io", "clusters"),
			allow(read, "config.karmada.io", "resourceinterpretercustomizations"),
			allow(read, "flotilla.dev", "withdrawals"),
			allow(read, "kueue.x-k8s.io", "admissionchecks", "clusterqueues", "localqueues", "provisioningrequestconfigs",
				"resourceflavors", "workloadpriorityclasses", "workloads"),
			allow(read, "policy.karmada.io", "clusteroverridepolicies", "clusterpropagationpolicies", "clustertaintpolicies",
				"federatedresourcequotas", "overridepolicies", "propagationpolicies"),
			allow(read, "work.karmada.io", "clusterresourcebindings", "resourcebindings"),
		),
		component("flotilla:aggregate-to-namespace-owner", NamespaceOwnerLabel, write,
			// Without create, admission lets an update change only spec.active.
			allow([]string{"update", "patch", "delete", "deletecollection"}, "kueue.x-k8s.io", "workloads"),
			allow(write, "policy.karmada.io", "overridepolicies", "propagationpolicies"),
		),
	}
}

// everyoneReviews is a cluster-wide binding because the reviews are cluster-scoped, and tenants are bound in namespaces.
func everyoneReviews() *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: named(Reviewer).ObjectMeta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: Reviewer},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: user.AllAuthenticated}},
	}
}

func aggregated(name string, labels ...string) *rbacv1.ClusterRole {
	role := named(name)
	role.AggregationRule = &rbacv1.AggregationRule{}
	for _, label := range labels {
		selector := metav1.LabelSelector{MatchLabels: map[string]string{label: "true"}}
		role.AggregationRule.ClusterRoleSelectors = append(role.AggregationRule.ClusterRoleSelectors, selector)
	}
	return role
}

// component returns a role that is aggregated by a label. It has some rules, and these verbs on the registered kinds.
func component(name, label string, verbs []string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	resources := map[string][]string{}
	for _, kind := range interpreter.Kinds() {
		if kind.Resource != "" {
			resources[kind.Group] = append(resources[kind.Group], kind.Resource)
		}
	}
	for group, names := range resources {
		rules = append(rules, allow(verbs, group, names...))
	}
	slices.SortStableFunc(rules, func(a, b rbacv1.PolicyRule) int { return cmp.Compare(a.APIGroups[0], b.APIGroups[0]) })
	role := named(name)
	role.Labels[label], role.Rules = "true", rules
	return role
}

// named returns an empty role. The system label keeps it on the hub, whatever policies select.
func named(name string) *rbacv1.ClusterRole {
	labels := map[string]string{managedByLabel: manager, clusterv1alpha1.SystemLabel: "true"}
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
}

func allow(verbs []string, group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{group}, Resources: resources}
}
