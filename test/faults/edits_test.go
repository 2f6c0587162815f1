package faults

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	// A sandbox's node can pull nothing from this registry.
	brokenRegistry = "fake"

	queueLabel, priorityLabel = "kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/priority-class"
	localQueue, urgent        = "team", "urgent"
)

func (w *writer) oneIn(n int) bool { return w.random.IntN(n) == 0 }

// mayUnsettle says whether an edit is to put an object in a state in which the fleet cannot settle. A new one never is.
func (w *writer) mayUnsettle(obj client.Object) bool {
	return !w.calm && obj.GetUID() != "" && w.oneIn(2)
}

func (w *writer) editContent(obj client.Object) {
	value := strconv.Itoa(int(w.serial))
	switch obj := obj.(type) {
	case *corev1.ConfigMap:
		obj.Data = map[string]string{"value": value, "key" + value: "goes with the next edit"}
	case *rbacv1.ClusterRole:
		obj.Rules = []rbacv1.PolicyRule{harness.Allow("example.com", "things"+value, "get")}
	case *unstructured.Unstructured:
		obj.Object["spec"] = map[string]any{"key" + value: "goes with the next edit"}
	case *appsv1.Deployment:
		obj.Spec.Replicas = new(w.random.Int32N(4))
		if obj.UID == "" || w.oneIn(4) {
			harness.MountConfigMap(&obj.Spec.Template.Spec, fmt.Sprint("config", w.random.IntN(configMaps)))
		}
	}
}

// editMoving also hands the object to another policy now and then, or to none.
func (w *writer) editMoving(obj client.Object) {
	if obj.GetUID() == "" || w.oneIn(5) {
		in(slices.Concat(groups, groups, []string{noPolicy})[w.random.IntN(2*len(groups)+1)], obj)
	}
	w.editContent(obj)
}

func (w *writer) editImage(obj client.Object) {
	image := fmt.Sprint(choose(w.mayUnsettle(obj), brokenRegistry+"/", ""), "app:v", w.serial)
	obj.(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Image = image
}

// editRequests also pauses, so that the pods are not those of the template.
func (w *writer) editRequests(obj client.Object) {
	spec := &obj.(*appsv1.Deployment).Spec
	spec.Replicas, spec.Paused = new(2+w.random.Int32N(4)), w.oneIn(4)
	spec.Template.Spec.Containers[0].Resources.Requests = cpu(250 << w.random.IntN(3))
}

func (w *writer) editJob(obj client.Object) {
	job := obj.(*batchv1.Job)
	job.Spec.Parallelism = new(1 + w.random.Int32N(2))
	job.Spec.Completions = job.Spec.Parallelism
	job.Annotations[completionsAnnotation] = fmt.Sprint(*job.Spec.Completions)
	job.Spec.Template.Annotations = map[string]string{harness.RunForAnnotation: fmt.Sprint(2+w.random.IntN(2), "s")}
	if job.Labels[queueLabel] == "" {
		return
	}
	job.Spec.Template.Labels[chargedLabel] = "true"
	job.Spec.Template.Spec.Containers[0].Resources.Requests = cpu(1000)
	if w.oneIn(2) {
		job.Labels[priorityLabel] = urgent
	}
}

// editClusters chooses at least one member.
func (w *writer) editClusters(policy client.Object) {
	var clusters []string
	chosen := 1 + w.random.IntN(1<<len(clusterNames)-1)
	for i, cluster := range clusterNames {
		if chosen&(1<<i) != 0 {
			clusters = append(clusters, cluster)
		}
	}
	specOf(policy).Placement.ClusterAffinity.ClusterNames = clusters
}

// editPlacement also chooses between duplicating and dividing by weight.
func (w *writer) editPlacement(policy client.Object) {
	w.editClusters(policy)
	placement, weighted := &specOf(policy).Placement, &harness.Policy{}
	if w.oneIn(2) {
		for _, cluster := range placement.ClusterAffinity.ClusterNames {
			weighted.Weight(cluster, 1+w.random.Int64N(3))
		}
	}
	placement.ReplicaScheduling = weighted.Namespaced().Spec.Placement.ReplicaScheduling
}

func (w *writer) editGroup(policy client.Object) {
	w.editPlacement(policy)
	specOf(policy).PropagateDeps = w.oneIn(2)
}

func (w *writer) editOverride(obj client.Object) {
	spec := &obj.(*policyv1alpha1.OverridePolicy).Spec
	spec.ResourceSelectors = specOf(harness.PolicyFor(ns.ConfigMap("", ""), ns.Deployment("", 0)).Object()).ResourceSelectors
	spec.OverrideRules = nil
	for cluster, value := range overridesAt(w.serial) {
		spec.OverrideRules = append(spec.OverrideRules, policyv1alpha1.OverrideRule{
			TargetCluster: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{cluster}},
			Overriders: policyv1alpha1.Overriders{AnnotationsOverrider: []policyv1alpha1.MapOverrider{
				{Operator: policyv1alpha1.OperatorAdd, Value: map[string]string{overrideAnnotation: value}},
			}},
		})
	}
}

func cpu(milli int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(milli, resource.DecimalSI)}
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func with(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}
