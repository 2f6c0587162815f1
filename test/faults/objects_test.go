package faults

import (
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/faults/check"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	ns = harness.Namespace("faults")
	// Every object of the workload has this annotation, and this label, which names the policy that may select it.
	serialAnnotation = "faults.example.com/serial"
	policyLabel      = "faults.example.com/policy"
	// Objects whose names start so are edited, but never deleted, scaled or moved.
	pinned = "pinned"
)

// templateLists returns an empty list for each kind of template.
func templateLists() []client.ObjectList {
	return []client.ObjectList{&corev1.ConfigMapList{}, &appsv1.DeploymentList{}, &rbacv1.ClusterRoleList{}}
}

// mapper spares the clients discovery, which no request's context would end on a paused server.
func mapper() meta.RESTMapper {
	known := meta.NewDefaultRESTMapper(nil)
	for kind := range harness.Scheme.AllKnownTypes() {
		scope := meta.RESTScopeNamespace
		if strings.HasPrefix(kind.Kind, "Cluster") || kind.Kind == "Namespace" || kind.Kind == "Node" || kind.Kind == "Withdrawal" {
			scope = meta.RESTScopeRoot
		}
		known.Add(kind, scope)
	}
	return known
}

// serialOf takes an object that is being deleted for absent. No two of the workload's objects share a name.
func serialOf(obj client.Object) check.Serial {
	if obj.GetDeletionTimestamp() != nil {
		return check.Absent
	}
	serial, _ := strconv.Atoi(obj.GetAnnotations()[serialAnnotation])
	return check.Serial(serial)
}

// describeTemplate also describes a copy, but for the template's UID.
func describeTemplate(obj client.Object) check.Object {
	described := check.Object{Template: string(obj.GetUID()), Serial: serialOf(obj), Policy: obj.GetLabels()[policyLabel]}
	switch obj := obj.(type) {
	case *corev1.ConfigMap:
		described.Content = fmt.Sprint(obj.Data)
	case *rbacv1.ClusterRole:
		described.Content = fmt.Sprint(obj.Rules)
	case *appsv1.Deployment:
		described.Counted, described.Replicas, described.Ready = true, *obj.Spec.Replicas, obj.Status.ReadyReplicas
		described.Needs = obj.Spec.Template.Spec.Volumes[0].ConfigMap.Name
		described.Content = described.Needs
	}
	return described
}

func describeCopy(obj client.Object) check.Object {
	described := describeTemplate(obj)
	described.Template = obj.GetAnnotations()[workv1alpha1.TemplateUIDAnnotation]
	return described
}

func specOf(policy client.Object) *policyv1alpha1.PropagationSpec {
	if namespaced, ok := policy.(*policyv1alpha1.PropagationPolicy); ok {
		return &namespaced.Spec
	}
	return &policy.(*policyv1alpha1.ClusterPropagationPolicy).Spec
}

func describePolicy(policy client.Object) check.Policy {
	spec := specOf(policy)
	scheduling := spec.Placement.ReplicaScheduling
	return check.Policy{
		Clusters: spec.Placement.ClusterAffinity.ClusterNames, PropagateDeps: spec.PropagateDeps,
		Divided: scheduling != nil && scheduling.ReplicaSchedulingType == policyv1alpha1.Divided,
	}
}

// describeBinding takes either kind. It leaves out evictions: nothing here taints with NoExecute.
func describeBinding(obj client.Object) (name string, described check.Binding) {
	b, namespaced := obj.(*workv1alpha2.ResourceBinding)
	if !namespaced {
		b = (*workv1alpha2.ResourceBinding)(obj.(*workv1alpha2.ClusterResourceBinding))
	}
	described = check.Binding{Template: string(b.Spec.Resource.UID), Shares: map[string]int32{}, RequiredBy: map[string][]string{}}
	for _, target := range b.Spec.Clusters {
		described.Shares[target.Name] = target.Replicas
	}
	for _, parent := range b.Spec.RequiredBy {
		var clusters []string
		for _, target := range parent.Clusters {
			clusters = append(clusters, target.Name)
		}
		described.RequiredBy[strings.TrimSuffix(parent.Name, "-deployment")] = clusters
	}
	return b.Spec.Resource.Name, described
}
