package simulate

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
)

// observe keeps what a reconcile knows and does not store.
func (s *simulation) observe(r *reconcile.Result) {
	key, o := r.Key, s.outcomes[r.Key]
	if o == nil {
		stored := s.from.read(key)
		o = &plan.Outcome{Key: key, Before: plan.State{Binding: stored.Binding, Works: stored.works}}
		if stored.Binding != nil {
			o.Before.Policy = match.ClaimOn(stored.Binding)
		} else if r.Found.Newest != nil && !s.proposal.New.Has(key) {
			o.Before.Policy = match.ClaimOn(r.Found.Newest)
		}
		s.outcomes[key] = o
	}
	o.Written, o.Assigned = s.written[key], r.Quota != nil && r.Binding == nil
	o.After = plan.State{Policy: r.Claim(), Binding: r.Binding}
	if r.Template == nil || r.Template.GetDeletionTimestamp() != nil {
		// No policy was looked for.
		o.After.Policy = o.Before.Policy
	}
	switch {
	case r.Binding != nil:
		o.APIVersion = r.Binding.Spec.Resource.APIVersion
		for _, task := range r.Binding.Spec.GracefulEvictionTasks {
			if !binding.PurgesDirectly(task) {
				s.graceful[key] = append(s.graceful[key], task.FromCluster)
			}
		}
	case r.Template != nil:
		o.APIVersion = r.Template.GetAPIVersion()
	case r.Quota != nil:
		o.APIVersion = quota.CopyKind.GroupVersion().String()
	case r.Withdrawal != nil:
		o.APIVersion = r.Withdrawal.Spec.Resource.APIVersion
	case o.APIVersion == "":
		o.APIVersion = o.Written
	}
	o.Rules, o.Counted = s.store.Kinds.Rules(schema.FromAPIVersionAndKind(o.APIVersion, key.Kind)), r.Content.HasReplicas()
	if template := s.deleted[key]; template != nil {
		content, _ := binding.Read(template, o.Rules) // One that cannot be read shows no count.
		o.Counted, o.Deleted = content.HasReplicas(), true
	}
	if o.Problem = s.problemOf(r); o.Before.Binding != nil {
		scheduled := meta.FindStatusCondition(o.Before.Binding.Status.Conditions, workv1alpha2.ConditionScheduled)
		// A problem that holds the copies is new only if their Works say so.
		o.Known = scheduled != nil && scheduled.Message == o.Problem || r.Problem != nil && len(s.works.Of(key)) > 0
	} else {
		o.Known = o.Before.Policy == o.After.Policy && !o.Deleted
	}
	if _, tried := s.ties[key]; !tried && !s.proposal.Stepwise && s.proposal.New.Has(key) && r.Decision != nil && r.Decision.Scheduled() {
		s.ties[key] = s.tieOf(r)
	}
}

// problemOf says why an object is not placed as it asks.
func (s *simulation) problemOf(r *reconcile.Result) string {
	apiVersion, written := s.written[r.Key]
	// An object that the hub itself acts on has a use without being propagated.
	_, configuresHub := s.watches[schema.FromAPIVersionAndKind(apiVersion, r.Key.Kind)]
	switch {
	case r.Problem != nil:
		return r.Problem.Error()
	case r.Binding != nil && r.Verdict.Blocked():
		return r.Verdict.Message
	case r.Decision != nil && !r.Decision.Scheduled():
		return r.Decision.Message
	case r.Memory.Obstacle != "":
		return r.Memory.Obstacle
	case r.Dormant:
		if written || r.Binding == nil {
			return "its policy is Lazy, and takes effect with the next change of the object"
		}
	case r.Policy != nil && r.Binding != nil && !binding.ScheduledByHub(r.Binding):
		if written {
			return "its scheduling is suspended, or left to another scheduler"
		}
	case r.Policy != nil && r.Binding != nil && r.Decision == nil:
		return "the hub does not know its clusters' capacity yet"
	case written && r.Found.State == templates.Unknown:
		return "the hub has not listed the objects of its kind yet"
	case written && r.Policy == nil && r.Binding == nil && !r.Key.IsNamespace() && !configuresHub:
		return unselected(r)
	}
	return ""
}

// unselected says why no policy has an object.
func unselected(r *reconcile.Result) string {
	subject := match.Template{Key: r.Key}
	if r.Template != nil {
		subject.Labels = r.Template.GetLabels()
	}
	if exclusion := match.ExclusionReason(subject); exclusion != "" {
		return "it stays on the hub: " + exclusion
	}
	if match.NeedsTargeting(r.Key) {
		return "no policy selects it by name or by a label, and its kind alone is not enough, so it stays on the hub"
	}
	return "no policy selects it, so it stays on the hub"
}

// finish completes the outcomes, once all has come to rest.
func (s *simulation) finish() map[object.Key]*plan.Outcome {
	for key, o := range s.outcomes {
		o.After.Works, o.Removals = s.works.published[key], s.works.removals[key]
		for cluster, removal := range o.Removals {
			removal.Graceful = slices.Contains(s.graceful[key], cluster)
			o.Removals[cluster] = removal
		}
	}
	plan.Relate(s.outcomes)
	var open []object.Key
	for key, tie := range s.ties {
		if s.outcomes[key].Tie = string(tie); tie == tiedClusters {
			open = append(open, key)
		}
	}
	for seen := sets.New(open...); len(open) > 0; open = open[1:] {
		for key, o := range s.outcomes {
			if !seen.Has(key) && follows(o.After.Binding, s.outcomes[open[0]].After.Binding) {
				o.Tie = "its clusters depend on those of a new object, for which a tie is open"
				open = append(open, key)
				seen.Insert(key)
			}
		}
	}
	return s.outcomes
}

// follows reports whether the clusters of b depend on those of leader. Either may be nil.
func follows(b, leader *binding.Binding) bool {
	if b == nil || leader == nil || b.Namespace != leader.Namespace {
		return false
	}
	if own, other := b.Spec.WorkloadAffinityGroups, leader.Spec.WorkloadAffinityGroups; own != nil && other != nil &&
		(own.AffinityGroup != "" && own.AffinityGroup == other.AffinityGroup || own.AntiAffinityGroup != "" && own.AntiAffinityGroup == other.AntiAffinityGroup) {
		return true
	}
	return slices.ContainsFunc(b.Spec.RequiredBy, func(parent workv1alpha2.BindingSnapshot) bool { return parent.Name == leader.Name })
}

// draws is how many UIDs are tried on a new object. An even tie escapes them all once in half a million times.
const draws = 20

// tie says what a new object's UID decides. It is empty if that decides nothing.
type tie string

const (
	tiedShares   tie = "a tie is open until the object has its UID, so clusters of equal rank may swap their shares"
	tiedClusters tie = "a tie is open until the object has its UID, so other clusters of equal rank may be chosen"
)

// likeness is all that a tie depends on, for a plain workload under fixed weights.
type likeness struct {
	clusters                    *index.Clusters
	apiVersion, kind, placement string
	replicas                    int32
}

// tieOf draws once for objects that are alike, since that costs far more than a reconcile.
func (s *simulation) tieOf(r *reconcile.Result) tie {
	spec := &r.Binding.Spec
	if placement.UsesCapacity(spec) || spec.WorkloadAffinityGroups != nil || !r.Content.HasReplicas() || r.Content.Workload.Job != nil {
		return s.draw(r)
	}
	like := likeness{r.Clusters, spec.Resource.APIVersion, r.Key.Kind, r.Binding.Annotations[policyv1alpha1.AppliedPlacementAnnotation], spec.Replicas}
	if _, drawn := s.drawn[like]; !drawn {
		s.drawn[like] = s.draw(r)
	}
	return s.drawn[like]
}

// draw schedules a new object under other UIDs.
func (s *simulation) draw(r *reconcile.Result) (found tie) {
	if !binding.Divided(r.Binding) && len(r.Binding.Spec.Placement.SpreadConstraints) == 0 && !r.Content.Colocated() {
		return ""
	}
	var first workv1alpha2.BindingSpec
	for draw := range draws {
		trial := r.Binding.DeepCopy()
		trial.Spec.Clusters, trial.Spec.Resource.UID = nil, types.UID(strconv.Itoa(draw))
		delete(trial.Annotations, flotillav1alpha1.AffinityTermAnnotation)
		failover.ExcludeClusters(trial, r.Clusters.List, r.Now)
		s.store.Scheduler.Try(r.Key, trial, r.Content, binding.ScheduleInput{Clusters: r.Clusters.List})
		switch {
		case draw == 0:
			first = trial.Spec
		case !index.TargetNames(&first).Equal(index.TargetNames(&trial.Spec)):
			return tiedClusters
		case !equality.Semantic.DeepEqual(first.Clusters, trial.Spec.Clusters):
			found = tiedShares
		}
	}
	return found
}
