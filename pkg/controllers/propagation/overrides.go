package propagation

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// overrides holds the override policies.
type overrides struct {
	c     *Controller
	index *override.Index

	// announced holds, for each object that an override selects, a hash of what its Events last told of.
	announced sync.Map
	seed      maphash.Seed

	// memory holds what they add to each namespace's copies.
	memory    *override.Ledger
	mu        sync.Mutex
	startTime map[string]time.Duration
}

func newOverrides(c *Controller) *overrides {
	return &overrides{c: c, index: override.NewIndex(), seed: maphash.MakeSeed(), memory: override.NewLedger(), startTime: map[string]time.Duration{}}
}

func (o *overrides) hooks() hooks {
	return hooks{
		watches:   watches{&policyv1alpha1.OverridePolicy{}: o.changed, &policyv1alpha1.ClusterOverridePolicy{}: o.changed},
		published: o.announce,
	}
}

// candidates returns the policies, of both kinds, that may select an object.
func (o *overrides) candidates(key object.Key) []*override.Policy { return o.index.Candidates(key) }

// missing returns an error that names the dependentOverrides of a policy that do not exist, if there are any.
func (o *overrides) missing(policy *match.Policy) error {
	var absent []string
	for _, name := range policy.Spec.DependentOverrides {
		if o.index.Get(types.NamespacedName{Namespace: policy.Namespace, Name: name}) == nil {
			absent = append(absent, override.Describe(&override.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: policy.Namespace, Name: name}}))
		}
	}
	if len(absent) == 0 {
		return nil
	}
	return fmt.Errorf("%s waits for its dependentOverrides: there is no %s", match.ClaimBy(policy), strings.Join(absent, " and no "))
}

func (o *overrides) changed(obj metav1.Object, deleted bool) {
	var policy *override.Policy
	if !deleted && obj.GetDeletionTimestamp() == nil {
		switch typed := obj.(type) {
		case *policyv1alpha1.OverridePolicy:
			policy = typed
		case *policyv1alpha1.ClusterOverridePolicy:
			policy = (*override.Policy)(typed)
		}
	}
	name := types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
	previous := o.index.Set(name, policy)
	if previous == nil || policy == nil {
		for _, dependent := range o.c.policies.DependentOn(name) {
			o.c.enqueueSelected(dependent)
		}
	} else if previous.UID == policy.UID && previous.Generation == policy.Generation && override.Mark(previous) == override.Mark(policy) {
		return
	}
	if o.c.working.Load() {
		o.c.enqueueAll(o.within(append(override.Scopes(previous), override.Scopes(policy)...)))
	}
}

// within returns the objects in some scopes that can have Works.
func (o *overrides) within(scopes []object.Key) []object.Key {
	if !slices.ContainsFunc(scopes, func(scope object.Key) bool { return scope.Namespace == "" || scope.Name == "" }) {
		return scopes
	}
	reached := sets.New(scopes...)
	return slices.DeleteFunc(o.c.placed(), func(key object.Key) bool {
		enclosing := match.EnclosingScopes(key)
		return !reached.HasAny(enclosing[:]...)
	})
}

// announce records an Event when the overrides of an object, or their failures, have changed.
func (o *overrides) announce(p *pass) {
	if p.template == nil || len(o.candidates(p.key)) == 0 {
		o.announced.Delete(p.key)
		return
	}
	var applied, failures, state []string
	for _, work := range p.Works.Of(p.key) {
		cluster, reason := workstore.ClusterOf(work), work.Annotations[flotillav1alpha1.HeldAnnotation]
		rules := work.Annotations[policyv1alpha1.AppliedClusterOverridesAnnotation] + work.Annotations[policyv1alpha1.AppliedOverridesAnnotation]
		switch {
		case override.IsFailure(reason):
			failures = append(failures, cluster+": "+reason)
		case rules != "":
			applied, state = append(applied, cluster), append(state, fmt.Sprint(cluster, " ", maphash.String(o.seed, rules)))
		}
	}
	slices.Sort(failures)
	slices.Sort(state)
	sum := maphash.String(o.seed, string(p.template.GetUID())+strings.Join(append(state, failures...), "\n"))
	if before, _ := o.announced.Swap(p.key, sum); before == sum {
		return
	}
	if len(failures) > 0 {
		p.Recorder.Warning(p.template, "ApplyOverridePolicyFailed", fmt.Sprintf("Held on %d of the clusters. %s", len(failures), failures[0]))
	}
	if len(applied) > 0 {
		p.Recorder.Routine(p.template, "ApplyOverridePolicySucceed", fmt.Sprintf("Applied overrides for %d of the clusters.", len(applied)))
	}
}
