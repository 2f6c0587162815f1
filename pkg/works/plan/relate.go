package plan

import (
	"maps"
	"slices"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// Relate lets the objects that stay on a member keep what they need there: a preserved one its Namespace and CRD, and a
// retained workload its dependencies and Services.
func Relate(outcomes map[object.Key]*Outcome) {
	// users holds, by cluster, the workloads that are retained there.
	users := map[string][]user{}
	for _, key := range slices.SortedFunc(maps.Keys(outcomes), object.Compare) {
		o := outcomes[key]
		if len(o.Removals) == 0 {
			continue
		}
		after := byCluster(o.After.Works)
		for _, work := range o.Before.Works {
			cluster := workstore.ClusterOf(work)
			if _, removed := o.Removals[cluster]; !removed || !wantsCopy(work) || wantsCopy(after[cluster]) {
				continue
			}
			switch o.effect(work).action {
			case reviewv1alpha1.ActionRelease:
				for _, container := range []object.Key{{Kind: "Namespace", Name: key.Namespace}, o.definition()} {
					outcomes[container].amend(cluster, func(r *Removal) { r.preserved = true })
				}
			case reviewv1alpha1.ActionRetain:
				if o.Rules != nil && deletion.StageOf(key.GroupKind()).MayRunPods() {
					users[cluster] = append(users[cluster], user{o, work})
				}
			default:
			}
		}
	}
	for _, o := range outcomes {
		for _, work := range o.Before.Works {
			cluster := workstore.ClusterOf(work)
			if at := slices.IndexFunc(users[cluster], func(u user) bool { return u.needs(o, work) }); at >= 0 {
				o.amend(cluster, func(r *Removal) { r.usedBy = users[cluster][at].Key.String() })
			}
		}
	}
}

// user is a workload's retained copy.
type user struct {
	*Outcome

	work *workv1alpha1.Work
}

// needs reports whether another object's copy is a dependency of the workload, or a Service for its pods.
func (u user) needs(other *Outcome, work *workv1alpha1.Work) bool {
	if other.Key.Namespace != u.Key.Namespace || other.Key.Namespace == "" || deletion.StageOf(other.Key.GroupKind()) != deletion.Support {
		return false
	}
	mine := manifestOf(u.work)
	// A script that fails leaves it unknown what the workload needs.
	needs, err := u.Rules.Dependencies(mine)
	return err != nil || deletion.SelectsPodsOf(manifestOf(work), mine) || slices.ContainsFunc(needs, func(need interpreter.Dependency) bool {
		return need.Kind == other.Key.Kind && (need.Name == other.Key.Name || need.LabelSelector != nil)
	})
}

// definition returns the key of the object's CRD, which has no name for a built-in kind.
func (o *Outcome) definition() object.Key {
	key := object.Key{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	if b := o.Before.Binding; b != nil {
		key.Name = b.Annotations[flotillav1alpha1.DefinitionAnnotation]
	}
	return key
}

// amend edits the removal from a cluster, if there is one. The Outcome may be nil.
func (o *Outcome) amend(cluster string, edit func(*Removal)) {
	if o == nil {
		return
	}
	if removal, removed := o.Removals[cluster]; removed {
		edit(&removal)
		o.Removals[cluster] = removal
	}
}
