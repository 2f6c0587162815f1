package pods

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// The garbage collector takes owners that are gone off a Workload, so these remember the pods that matter.
const (
	// podAnnotation names the lone pod.
	podAnnotation = "flotilla.dev/pod"
	// vanishedAnnotation names the pods of a group that have left the hub while a member still runs them.
	vanishedAnnotation = "flotilla.dev/vanished-pods"
)

// maxOwners bounds the Workload of a group whose pods are replaced again and again.
const maxOwners = 2 * MaxGroupSize

// Own makes a new Workload that of these pods.
//
// Until it has finished, a group's Workload also belongs to its namespace. That keeps the garbage collector from
// deleting it with its last pod: Kueue's clients expect to see it lose its finalizer first.
func Own(w *kueue.Workload, members []Pod, namespace types.UID) {
	first := members[0]
	if !KeyOf(first.Pod).Group {
		// It must not block the pod's deletion: it holds its quota for as long as the pod says that it runs.
		w.OwnerReferences = []metav1.OwnerReference{referenceTo(first)}
		w.OwnerReferences[0].Controller = new(true)
		metav1.SetMetaDataLabel(&w.ObjectMeta, kueue.JobUIDLabel, string(first.UID))
		metav1.SetMetaDataAnnotation(&w.ObjectMeta, podAnnotation, first.Name)
		return
	}
	metav1.SetMetaDataAnnotation(&w.ObjectMeta, kueue.GroupWorkloadAnnotation, "true")
	for _, pod := range members {
		w.OwnerReferences = append(w.OwnerReferences, referenceTo(pod))
	}
	w.OwnerReferences = append(w.OwnerReferences, metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: w.Namespace, UID: namespace})
}

// KeyOfWorkload returns what a Workload was made for, if that is a pod or a group.
func KeyOfWorkload(w *kueue.Workload) (Key, bool) {
	key := Key{Namespace: w.Namespace, Name: w.Annotations[podAnnotation]}
	if w.Annotations[kueue.GroupWorkloadAnnotation] == "true" {
		key.Name, key.Group = w.Name, true
		return key, slices.ContainsFunc(w.OwnerReferences, isPod) || slices.ContainsFunc(w.OwnerReferences, isNamespace)
	}
	return key, key.Name != "" && key.WorkloadName() == w.Name
}

// Named returns the names of the pods that a Workload knows of.
func Named(w *kueue.Workload) []string {
	names := strings.Fields(w.Annotations[podAnnotation] + " " + w.Annotations[vanishedAnnotation])
	for _, owner := range w.OwnerReferences {
		if isPod(owner) {
			names = append(names, owner.Name)
		}
	}
	return names
}

func referenceTo(pod Pod) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "v1", Kind: Kind.Kind, Name: pod.Name, UID: pod.UID}
}

func isPod(owner metav1.OwnerReference) bool {
	return owner.APIVersion == "v1" && owner.Kind == Kind.Kind
}

func isNamespace(owner metav1.OwnerReference) bool {
	return owner.APIVersion == "v1" && owner.Kind == "Namespace"
}

// adopt makes owners of pods that are not yet.
func (d *decision) adopt(pods []Pod) {
	for _, pod := range pods {
		if !d.owns(pod) {
			d.owners.Insert(pod.UID)
			d.Workload.OwnerReferences = append(d.Workload.OwnerReferences, referenceTo(pod))
		}
	}
	if len(d.Workload.OwnerReferences) <= maxOwners {
		return
	}
	replaced := map[types.UID]bool{}
	for _, pod := range d.pods {
		replaced[pod.UID] = !pod.hasFinalizer() && !pod.live() && !pod.succeeded() && !pod.running()
	}
	d.Workload.OwnerReferences = slices.DeleteFunc(d.Workload.OwnerReferences, func(owner metav1.OwnerReference) bool { return replaced[owner.UID] })
}

func (d *decision) recordVanished() {
	if len(d.vanished) == 0 {
		delete(d.Workload.Annotations, vanishedAnnotation)
	} else if d.key.Group {
		metav1.SetMetaDataAnnotation(&d.Workload.ObjectMeta, vanishedAnnotation, strings.Join(d.vanished, " "))
	}
}
