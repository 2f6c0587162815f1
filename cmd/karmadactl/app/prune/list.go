package prune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// State is why a copy is still on its member.
type State string

// The states.
const (
	// Retained is for a copy that was withdrawn, and that its member kept for what it holds.
	Retained State = "Retained"
	// Held is for one of an object's last copies, which stays because no other cluster fits.
	Held State = "Held"
	// Pruning is for a retained copy that was pruned, and that its member has yet to delete.
	Pruning State = "Pruning"
)

// Copy is an object on one member.
type Copy struct {
	Key     object.Key
	Cluster string
	State   State
	// Cause is why it is not wanted, and Reason why it stays.
	Cause, Reason string
	// Notes say what else its deletion does.
	Notes []string

	template types.UID
	// entry is that of a retained copy, and binding that of a held one, as they were listed.
	entry   withdrawal.Entry
	binding *binding.Binding
}

// Filter chooses copies. A field that is empty chooses all.
type Filter struct {
	Clusters, Names []string
	// Namespace leaves out the objects that have none, among them the Namespace itself.
	Namespace string
	Kind      func(schema.GroupKind) bool
}

func (f Filter) chooses(c Copy) bool {
	return (len(f.Clusters) == 0 || slices.Contains(f.Clusters, c.Cluster)) && (len(f.Names) == 0 || slices.Contains(f.Names, c.Key.Name)) &&
		(f.Namespace == "" || f.Namespace == c.Key.Namespace) && (f.Kind == nil || f.Kind(c.Key.GroupKind()))
}

// List returns the retained and the held copies that a filter chooses, sorted by object and cluster.
func List(ctx context.Context, hub client.Reader, filter Filter) ([]Copy, error) {
	var records flotillav1alpha1.WithdrawalList
	if err := hub.List(ctx, &records); err != nil {
		return nil, fmt.Errorf("reading the Withdrawals: %w", err)
	}
	var local workv1alpha2.ResourceBindingList
	var wide workv1alpha2.ClusterResourceBindingList
	err := hub.List(ctx, &local, client.InNamespace(filter.Namespace))
	if err == nil && filter.Namespace == "" {
		err = hub.List(ctx, &wide)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the bindings: %w", err)
	}
	for _, b := range wide.Items {
		local.Items = append(local.Items, binding.Binding(b))
	}
	return find(records.Items, local.Items, filter), nil
}

func find(records []flotillav1alpha1.Withdrawal, bindings []binding.Binding, filter Filter) []Copy {
	var copies []Copy
	byKey := map[object.Key]*binding.Binding{}
	for i := range bindings {
		b := &bindings[i]
		byKey[binding.Key(b)] = b
		for cluster := range lastCopies(b) {
			copies = append(copies, held(b, cluster, bindings))
		}
	}
	for _, record := range records {
		key := object.KeyOfReference(record.Spec.Resource)
		for _, entry := range record.Spec.Entries {
			// A copy that is wanted again is about to lose its entry.
			if entry.Retained != "" && !binding.WantedClusters(byKey[key]).Has(entry.Cluster) {
				copies = append(copies, retained(key, entry))
			}
		}
	}
	noteUsed(copies)
	copies = slices.DeleteFunc(copies, func(c Copy) bool { return !filter.chooses(c) })
	slices.SortFunc(copies, func(a, b Copy) int { return cmp.Or(object.Compare(a.Key, b.Key), cmp.Compare(a.Cluster, b.Cluster)) })
	return copies
}

// lastCopies returns the clusters that have a copy only because no other fits, each with the place in the binding
// that keeps it there, as a JSON pointer.
func lastCopies(b *binding.Binding) map[string]string {
	places, unplaced, active := map[string]string{}, binding.HeldClusters(b), binding.ActiveClusters(b)
	for i, target := range b.Spec.Clusters {
		if unplaced.Has(target.Name) {
			places[target.Name] = fmt.Sprintf("/spec/clusters/%d", i)
		}
	}
	for i, task := range b.Spec.GracefulEvictionTasks {
		// A task gets its timestamp when a replacement is scheduled.
		if task.CreationTimestamp == nil && !binding.PurgesDirectly(task) && !ptr.Deref(task.SuppressDeletion, false) && !active.Has(task.FromCluster) {
			places[task.FromCluster] = fmt.Sprintf("/spec/gracefulEvictionTasks/%d", i)
		}
	}
	for cluster := range binding.RequiredClusters(b) {
		delete(places, cluster)
	}
	return places
}

func retained(key object.Key, entry withdrawal.Entry) Copy {
	c := Copy{Key: key, Cluster: entry.Cluster, State: Retained, Cause: string(entry.Cause), Reason: entry.Retained, template: entry.TemplateUID, entry: entry}
	if entry.Prune {
		c.State = Pruning
	}
	switch {
	case key.IsNamespace():
		c.Notes = append(c.Notes, "takes along EVERYTHING in the namespace on that member, whoever made it, with its claims and their data")
	case deletion.StageOf(key.GroupKind()) == deletion.Containers:
		c.Notes = append(c.Notes, "takes along EVERY object of its kind on that member, in all namespaces, whoever made it")
	case holdsData(key):
		c.Notes = append(c.Notes, dataNote)
	case deletion.StageOf(key.GroupKind()).MayRunPods():
		c.Notes = append(c.Notes, "takes along any claims, volumes and snapshots that it owns or has left, with their data")
	}
	if entry.Protected || entry.Retained == deletion.ProtectedOnMember {
		c.Notes = append(c.Notes, "goes although it is labelled deletion-protected")
	}
	return c
}

// noteUsed adds a note on the copies that are retained only for a workload's sake, and so go after it.
func noteUsed(copies []Copy) {
	byReason := map[[2]string][]string{}
	for _, c := range copies {
		reason := [2]string{c.Cluster, c.Reason}
		byReason[reason] = append(byReason[reason], c.Key.Kind+" "+c.Key.Name)
	}
	for i, c := range copies {
		if used := byReason[[2]string{c.Cluster, deletion.Used(c.Key.String())}]; len(used) > 0 {
			slices.Sort(used)
			copies[i].Notes = append(c.Notes, "takes along what is retained only for its sake: "+strings.Join(used, ", "))
		}
	}
}

const dataNote = "loses its data, unless the member's reclaim or deletion policy keeps that"

func holdsData(key object.Key) bool { return deletion.DataKinds[key.GroupKind()].Noun != "" }

func held(b *binding.Binding, cluster string, all []binding.Binding) Copy {
	c := Copy{Key: binding.Key(b), Cluster: cluster, State: Held, Cause: string(workv1alpha1.CausePlacement), Reason: "no other cluster fits", template: b.Spec.Resource.UID, binding: b}
	if !binding.HeldClusters(b).Has(cluster) {
		c.Cause = string(workv1alpha1.CauseEviction)
	}
	if scheduled := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionScheduled); scheduled != nil && scheduled.Reason != workv1alpha2.ReasonSuccess {
		c.Reason = scheduled.Message
	}
	switch {
	case ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false):
		c.Notes = append(c.Notes, "is released and not deleted, as its policy preserves it")
	case holdsData(c.Key):
		c.Notes = append(c.Notes, dataNote)
	case deletion.StageOf(c.Key.GroupKind()) == deletion.Containers:
		c.Notes = append(c.Notes, "takes nothing along: if it holds anything, it is retained instead")
	}
	if !b.Spec.PropagateDeps {
		return c
	}
	needs := sets.New[string]()
	for i := range all {
		if slices.ContainsFunc(all[i].Spec.RequiredBy, func(parent workv1alpha2.BindingSnapshot) bool {
			return parent.Namespace == b.Namespace && parent.Name == b.Name
		}) {
			needs.Insert(all[i].Spec.Resource.Kind + " " + all[i].Spec.Resource.Name)
		}
	}
	if len(needs) > 0 {
		c.Notes = append(c.Notes, "takes along its dependencies, but for those that hold data or are wanted there otherwise: "+strings.Join(sets.List(needs), ", "))
	}
	return c
}
