package faults

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/faults/check"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	ns = harness.Namespace("faults")
	// Every template has this annotation, and this label, which names the policy that may select it.
	serialAnnotation = "faults.example.com/serial"
	policyLabel      = "faults.example.com/policy"
	// The override writes the cluster's name and its own serial here.
	overrideAnnotation = "faults.example.com/override"
	// These tell the checks about a template: the first stage of its rollout, a Job's whole size, and check.Object.Loose.
	canaryAnnotation      = "faults.example.com/canary"
	completionsAnnotation = "faults.example.com/completions"
	looseAnnotation       = "faults.example.com/loose"
	// ownerLabel names the StatefulSet that made a claim, and chargedLabel is on the pods of queued Jobs.
	ownerLabel   = "faults.example.com/owner"
	chargedLabel = "faults.example.com/charged"
	// The working copies of objects whose names start so may never go.
	pinned = "pinned"
)

// templateLists returns an empty list for each kind of template.
func templateLists() []client.ObjectList {
	widgets, kind := &unstructured.UnstructuredList{}, ns.Widget("").GroupVersionKind()
	widgets.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return []client.ObjectList{
		&corev1.ConfigMapList{}, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &corev1.PersistentVolumeClaimList{}, &batchv1.JobList{},
		widgets, &rbacv1.ClusterRoleList{}, &corev1.NamespaceList{}, &apiextensionsv1.CustomResourceDefinitionList{},
	}
}

// mapper spares the clients discovery, which no request's context would end on a paused server.
func mapper() meta.RESTMapper {
	known := meta.NewDefaultRESTMapper(nil)
	unscoped := []string{"Namespace", "Node", "PersistentVolume", "CustomResourceDefinition", "Withdrawal", "ResourceFlavor", "WorkloadPriorityClass"}
	for kind := range harness.Scheme.AllKnownTypes() {
		known.Add(kind, choose[meta.RESTScope](strings.HasPrefix(kind.Kind, "Cluster") || slices.Contains(unscoped, kind.Kind), meta.RESTScopeRoot, meta.RESTScopeNamespace))
	}
	for _, group := range append([]harness.Namespace{ns}, tenants...) {
		known.Add(group.Widget("").GroupVersionKind(), meta.RESTScopeNamespace)
	}
	return known
}

// serialOf takes an object that is being deleted for absent.
func serialOf(obj client.Object) check.Serial {
	if obj.GetDeletionTimestamp() != nil {
		return check.Absent
	}
	serial, _ := strconv.Atoi(obj.GetAnnotations()[serialAnnotation])
	return check.Serial(serial)
}

// overridesAt returns what the override sets on each cluster.
func overridesAt(serial check.Serial) map[string]string {
	values := map[string]string{}
	for _, cluster := range clusterNames {
		values[cluster] = fmt.Sprint(cluster, " ", serial)
	}
	return values
}

// busy says what an object is in the middle of, if anything.
func busy(obj client.Object) string {
	if obj.GetDeletionTimestamp() != nil {
		return "being deleted"
	}
	if job, ok := obj.(*batchv1.Job); ok && job.Status.CompletionTime == nil {
		return "not complete"
	}
	return ""
}

func broken(obj client.Object) bool {
	deployment, ok := obj.(*appsv1.Deployment)
	return ok && strings.HasPrefix(deployment.Spec.Template.Spec.Containers[0].Image, brokenRegistry+"/")
}

func describeTemplate(obj client.Object) check.Object {
	described := check.Object{
		Template: string(obj.GetUID()), Serial: serialOf(obj), Policy: obj.GetLabels()[policyLabel],
		Loose: obj.GetAnnotations()[looseAnnotation] != "", Busy: busy(obj),
	}
	switch obj := obj.(type) {
	case *corev1.ConfigMap:
		described.Content, described.Overridden = fmt.Sprint(obj.Data), obj.Namespace == string(ns)
	case *rbacv1.ClusterRole:
		described.Content = fmt.Sprint(obj.Rules)
	case *unstructured.Unstructured:
		described.Content, described.Custom = fmt.Sprint(obj.Object["spec"]), true
	case *appsv1.Deployment:
		described.Counted, described.Replicas, described.Ready = true, *obj.Spec.Replicas, obj.Status.ReadyReplicas
		for _, volume := range obj.Spec.Template.Spec.Volumes {
			if volume.ConfigMap != nil {
				described.Needs = volume.ConfigMap.Name
			} else {
				described.Needs = volume.PersistentVolumeClaim.ClaimName
			}
		}
		described.Content, described.Overridden = described.Needs+" "+obj.Spec.Template.Spec.Containers[0].Image, obj.Namespace == string(ns)
	case *appsv1.StatefulSet:
		described.Counted, described.Replicas, described.Ready, described.Holds = true, *obj.Spec.Replicas, obj.Status.ReadyReplicas, check.HoldsData
	case *corev1.PersistentVolumeClaim:
		described.Holds = check.HoldsData
	case *corev1.Namespace, *apiextensionsv1.CustomResourceDefinition:
		described.Holds = check.HoldsObjects
	}
	return described
}

func describeCopy(obj client.Object) check.Object {
	described := describeTemplate(obj)
	described.Template, described.Override = obj.GetAnnotations()[workv1alpha1.TemplateUIDAnnotation], obj.GetAnnotations()[overrideAnnotation]
	described.Released = obj.GetLabels()[flotillav1alpha1.PreservedLabel] != ""
	return described
}

func sight(cluster string, obj client.Object) check.Sighting {
	described := describeCopy(obj)
	overrideFor, _, _ := strings.Cut(described.Override, " ")
	return check.Sighting{
		Object: obj.GetName(), Cluster: cluster, Overridden: described.Overridden, OverrideFor: overrideFor,
		Broken: broken(obj), Canary: obj.GetAnnotations()[canaryAnnotation],
	}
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

// describeBinding takes either kind.
func describeBinding(obj client.Object) (name string, described check.Binding) {
	b, namespaced := obj.(*workv1alpha2.ResourceBinding)
	if !namespaced {
		b = (*workv1alpha2.ResourceBinding)(obj.(*workv1alpha2.ClusterResourceBinding))
	}
	described = check.Binding{Template: string(b.Spec.Resource.UID), Shares: map[string]int32{}, RequiredBy: map[string][]string{}}
	for _, target := range b.Spec.Clusters {
		described.Shares[target.Name] = target.Replicas
	}
	for _, task := range b.Spec.GracefulEvictionTasks {
		described.Leaving = append(described.Leaving, task.FromCluster)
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
