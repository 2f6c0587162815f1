package workload

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// ErrConflict is wrapped by the error for a key that a pod already has with another value. A retry cannot succeed.
var ErrConflict = errors.New("conflict")

// CheckUpdates returns what the admission checks add to the pods of one set.
func CheckUpdates(w *kueue.Workload, podSet string) []kueue.PodSetUpdate {
	var updates []kueue.PodSetUpdate
	for _, check := range w.Status.AdmissionChecks {
		for _, update := range check.PodSetUpdates {
			if update.Name == podSet {
				updates = append(updates, update)
			}
		}
	}
	return updates
}

// Inject merges updates into a pod or a pod template. After an error, some of them may have been applied.
func Inject(metadata *metav1.ObjectMeta, spec *corev1.PodSpec, updates ...kueue.PodSetUpdate) error {
	for _, update := range updates {
		if err := errors.Join(
			merge("label", &metadata.Labels, update.Labels),
			merge("annotation", &metadata.Annotations, update.Annotations),
			merge("nodeSelector key", &spec.NodeSelector, update.NodeSelector),
		); err != nil {
			return err
		}
		for _, toleration := range update.Tolerations {
			if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&toleration) }) {
				spec.Tolerations = append(spec.Tolerations, toleration)
			}
		}
	}
	return nil
}

func merge(what string, target *map[string]string, added map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(added)) {
		if own, set := (*target)[key]; set && own != added[key] {
			return fmt.Errorf("%w: the %s %s is %q, and the admission needs %q", ErrConflict, what, key, own, added[key])
		}
		if *target == nil {
			*target = map[string]string{}
		}
		(*target)[key] = added[key]
	}
	return nil
}
