package harness

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// Flavor returns a ResourceFlavor of the nodes with these labels.
func Flavor(name string, nodeLabels map[string]string) *kueue.ResourceFlavor {
	return &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kueue.ResourceFlavorSpec{NodeLabels: nodeLabels}}
}

// Quota returns a resource group of one resource in one flavor.
func Quota(flavor string, name corev1.ResourceName, nominal string) kueue.ResourceGroup {
	return kueue.ResourceGroup{
		CoveredResources: []corev1.ResourceName{name},
		Flavors:          []kueue.FlavorQuotas{{Name: flavor, Resources: []kueue.ResourceQuota{{Name: name, NominalQuota: resource.MustParse(nominal)}}}},
	}
}

// ClusterQueue returns one that every namespace may use.
func ClusterQueue(name string, groups ...kueue.ResourceGroup) *kueue.ClusterQueue {
	return &kueue.ClusterQueue{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       kueue.ClusterQueueSpec{NamespaceSelector: &metav1.LabelSelector{}, ResourceGroups: groups},
	}
}

// LocalQueue returns one that leads to a ClusterQueue.
func (ns Namespace) LocalQueue(name, clusterQueue string) *kueue.LocalQueue {
	return &kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Namespace: string(ns), Name: name}, Spec: kueue.LocalQueueSpec{ClusterQueue: clusterQueue}}
}

// PodSet returns so many pods that each request one resource.
func PodSet(name string, count int32, resourceName corev1.ResourceName, each string) kueue.PodSet {
	requests := corev1.ResourceList{resourceName: resource.MustParse(each)}
	return kueue.PodSet{Name: name, Count: count, Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{{Name: "main", Image: "app:v1", Resources: corev1.ResourceRequirements{Requests: requests, Limits: requests}}},
	}}}
}

// Workload returns one that belongs to no job.
func (ns Namespace) Workload(name, queue string, podSets ...kueue.PodSet) *kueue.Workload {
	return &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: string(ns), Name: name}, Spec: kueue.WorkloadSpec{QueueName: queue, PodSets: podSets}}
}
