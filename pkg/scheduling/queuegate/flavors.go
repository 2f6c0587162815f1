package queuegate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Flavors returns the ResourceFlavor of a name, or nil.
type Flavors func(name string) *kueue.ResourceFlavor

// Nodes reports whether a cluster has a node with all of some labels.
type Nodes func(cluster string, labels map[string]string) (found, known bool)

// FlavorFilter returns the filter that rejects a cluster unless, for each pod set, it has a node of that set's flavors.
func FlavorFilter(w *kueue.Workload, flavors Flavors, nodes Nodes) func(*clusterv1alpha1.Cluster) placement.Rejection {
	return func(cluster *clusterv1alpha1.Cluster) placement.Rejection {
		for i := range w.Spec.PodSets {
			set := &w.Spec.PodSets[i]
			if workload.CountOf(w, set) == 0 {
				continue
			}
			var labelled []string
			labels := map[string]string{}
			for _, name := range flavorsOf(w, set.Name) {
				flavor := flavors(name)
				if flavor == nil {
					return placement.Rejection{Rule: placement.RuleFlavor, Message: "the assigned flavor " + name + " does not exist"}
				}
				if maps.Copy(labels, flavor.Spec.NodeLabels); len(flavor.Spec.NodeLabels) > 0 {
					labelled = append(labelled, name)
				}
			}
			if len(labels) == 0 {
				continue
			}
			if found, known := nodes(cluster.Name, labels); !found {
				return placement.Rejection{Rule: placement.RuleFlavor, Message: "has no node of the flavor " + strings.Join(labelled, " and "), Unknown: !known}
			}
		}
		return placement.Rejection{}
	}
}

// Pods returns what the pods of a reserved Workload ask of a member once they are started. succeeded and placed
// count, by pod set, those that need no capacity, or none beyond what their own bindings hold.
func Pods(w *kueue.Workload, flavors Flavors, succeeded, placed map[string]int32) ([]workv1alpha2.Component, error) {
	var components []workv1alpha2.Component
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		count := min(workload.CountOf(w, set), set.Count-max(reclaimable(w, set.Name), succeeded[set.Name])) - placed[set.Name]
		if count <= 0 {
			continue
		}
		template, updates := set.Template.DeepCopy(), workload.CheckUpdates(w, set.Name)
		for _, name := range flavorsOf(w, set.Name) {
			if flavor := flavors(name); flavor != nil {
				updates = append(updates, kueue.PodSetUpdate{NodeSelector: flavor.Spec.NodeLabels, Tolerations: flavor.Spec.Tolerations})
			}
		}
		// A Workload whose updates conflict is finished by its job's controller, and never starts.
		_ = workload.Inject(&template.ObjectMeta, &template.Spec, updates...)
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(template)
		if err != nil {
			return nil, fmt.Errorf("the pod set %s: %w", set.Name, err)
		}
		needs, err := interpreter.PodTemplateRequirements(fields)
		if err != nil {
			return nil, fmt.Errorf("the pod set %s: %w", set.Name, err)
		}
		components = append(components, workv1alpha2.Component{Name: set.Name, Replicas: count, ReplicaRequirements: &needs})
	}
	return components, nil
}

func flavorsOf(w *kueue.Workload, podSet string) []string {
	assignment := workload.AssignmentOf(w, podSet)
	if assignment == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(maps.Values(assignment.Flavors)))
}
