package propagation

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// draws is how many UIDs are tried on a new object. An even tie escapes them all once in half a million times.
const draws = 20

// tie says what a new object's UID decides.
type tie int

const (
	noTie tie = iota
	tiedShares
	tiedClusters
)

// observe keeps what a pass knows and does not store.
func (s *shadow) observe(p *pass) {
	o := s.found[p.key]
	if o == nil {
		o = &plan.Outcome{Key: p.key, Before: plan.State{Binding: s.stored[p.key]}}
		if b := o.Before.Binding; b != nil {
			o.Before.Policy = match.ClaimOn(b)
		} else if p.found.Newest != nil && !s.proposal.New.Has(p.key) {
			o.Before.Policy = match.ClaimOn(p.found.Newest)
		}
		s.found[p.key] = o
	}
	o.Written, o.Assigned = s.written[p.key], p.quota != nil && p.binding == nil
	o.After = plan.State{Policy: p.holder(), Binding: p.binding}
	if p.template == nil || p.template.GetDeletionTimestamp() != nil {
		// No policy was looked for.
		o.After.Policy = o.Before.Policy
	}
	switch {
	case p.binding != nil:
		o.APIVersion = p.binding.Spec.Resource.APIVersion
	case p.template != nil:
		o.APIVersion = p.template.GetAPIVersion()
	case p.quota != nil:
		o.APIVersion = quota.CopyKind.GroupVersion().String()
	case p.withdrawal != nil:
		o.APIVersion = p.withdrawal.Spec.Resource.APIVersion
	case o.APIVersion == "":
		o.APIVersion = o.Written
	}
	o.Rules, o.Counted = p.kinds.rules(schema.FromAPIVersionAndKind(o.APIVersion, p.key.Kind)), p.content.HasReplicas()
	if template := s.deleted[p.key]; template != nil {
		content, _ := binding.Read(template, o.Rules) // One that cannot be read shows no count.
		o.Counted, o.Deleted = content.HasReplicas(), true
	}
	s.noteGraceful(p)
	o.Problem, s.problem = s.problemOf(p), p.problem
	if b := o.Before.Binding; b != nil {
		scheduled := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionScheduled)
		// A problem that holds the copies is news only if their Works say so.
		o.Known = scheduled != nil && scheduled.Message == o.Problem || p.problem != nil && len(s.works.Of(p.key)) > 0
	} else {
		o.Known = o.Before.Policy == o.After.Policy && !o.Deleted
	}
	if _, tried := s.ties[p.key]; !tried && !s.proposal.Stepwise && s.proposal.New.Has(p.key) && p.decision != nil && p.decision.Scheduled() {
		s.ties[p.key] = s.tieOf(p)
	}
}

// placed is an object on one cluster.
type placed struct {
	key     object.Key
	cluster string
}

// noteGraceful remembers the copies that wait for their replacements, which a plan lets be healthy at once.
func (s *shadow) noteGraceful(p *pass) {
	if p.binding == nil {
		return
	}
	for _, task := range p.binding.Spec.GracefulEvictionTasks {
		if !binding.PurgesDirectly(task) {
			s.graceful.Insert(placed{p.key, task.FromCluster})
		}
	}
}

func (s *shadow) problemOf(p *pass) string {
	_, written := s.written[p.key]
	switch {
	case s.deleted[p.key] != nil && p.template != nil && !render.NamespaceEmptied(p.template):
		return "it stays Terminating while an object in it has the label " + policyv1alpha1.DeletionProtectedLabel
	case p.problem != nil:
		return p.problem.Error()
	case p.binding != nil && p.blockedByQueue():
		return p.verdict.Message
	case p.decision != nil && !p.decision.Scheduled():
		return p.decision.Message
	case s.evictions.troubles[p.key].obstacle != "":
		return s.evictions.troubles[p.key].obstacle
	case p.dormant:
		if written || p.binding == nil {
			return "its policy is Lazy, and takes effect with the next change of the object"
		}
	case p.policy != nil && p.binding != nil && !binding.ScheduledByHub(p.binding):
		if written {
			return "its scheduling is suspended, or left to another scheduler"
		}
	case p.policy != nil && p.binding != nil && p.decision == nil:
		return "the hub does not know its clusters' capacity yet"
	case written && p.found.State == templates.Unknown:
		return "the hub has not listed the objects of its kind yet"
	case written && p.policy == nil && p.binding == nil && !p.key.IsNamespace() && !s.steers(p.key):
		return p.unselected()
	}
	return ""
}

// steers reports whether an object is one that the hub itself acts on, and so has a use without being propagated.
func (s *shadow) steers(key object.Key) bool {
	return len(s.handlers[schema.FromAPIVersionAndKind(s.written[key], key.Kind)]) > 0
}

// likeness is all that a tie depends on, for a plain workload under fixed weights.
type likeness struct {
	view                        *fleet
	apiVersion, kind, placement string
	replicas                    int32
}

// tieOf draws once for objects that are alike, since that costs far more than a pass.
func (s *shadow) tieOf(p *pass) tie {
	spec := &p.binding.Spec
	if placement.UsesCapacity(spec) || spec.WorkloadAffinityGroups != nil || !p.content.HasReplicas() || p.content.Workload.Job != nil {
		return p.tie()
	}
	like := likeness{p.view, spec.Resource.APIVersion, p.key.Kind, p.binding.Annotations[policyv1alpha1.AppliedPlacementAnnotation], spec.Replicas}
	if _, drawn := s.drawn[like]; !drawn {
		s.drawn[like] = p.tie()
	}
	return s.drawn[like]
}

// tie schedules a new object under other UIDs.
func (p *pass) tie() tie {
	if !binding.Divided(p.binding) && len(p.binding.Spec.Placement.SpreadConstraints) == 0 && !p.content.Colocated() {
		return noTie
	}
	var first workv1alpha2.BindingSpec
	found := noTie
	for draw := range draws {
		trial := p.binding.DeepCopy()
		trial.Spec.Clusters, trial.Spec.Resource.UID = nil, types.UID(strconv.Itoa(draw))
		delete(trial.Annotations, flotillav1alpha1.AffinityTermAnnotation)
		failover.ExcludeClusters(trial, p.view.list, time.Now())
		p.scheduler.try(p, trial, binding.ScheduleInput{Clusters: p.view.list})
		switch {
		case draw == 0:
			first = trial.Spec
		case !clustersOf(&first).Equal(clustersOf(&trial.Spec)):
			return tiedClusters
		case !equality.Semantic.DeepEqual(first.Clusters, trial.Spec.Clusters):
			found = tiedShares
		}
	}
	return found
}

// findings completes the outcomes, once all has come to rest.
func (s *shadow) findings() map[object.Key]*plan.Outcome {
	for key, o := range s.found {
		o.Before.Works, o.After.Works, o.Removals = s.works.before[key], s.works.after[key], s.works.removals[key]
		for cluster, removal := range o.Removals {
			removal.Graceful = s.graceful.Has(placed{key, cluster})
			o.Removals[cluster] = removal
		}
	}
	plan.Relate(s.found)
	var open []object.Key
	for key, tie := range s.ties {
		switch tie {
		case tiedShares:
			s.found[key].Tie = "a tie is open until the object has its UID, so clusters of equal rank may swap their shares"
		case tiedClusters:
			s.found[key].Tie = "a tie is open until the object has its UID, so other clusters of equal rank may be chosen"
			open = append(open, key)
		case noTie:
		}
	}
	for seen := sets.New(open...); len(open) > 0; open = open[1:] {
		for key, o := range s.found {
			if !seen.Has(key) && follows(o.After.Binding, s.found[open[0]].After.Binding) {
				o.Tie = "its clusters depend on those of a new object, for which a tie is open"
				open = append(open, key)
				seen.Insert(key)
			}
		}
	}
	return s.found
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
