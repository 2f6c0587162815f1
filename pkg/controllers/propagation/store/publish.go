package store

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/podsecurity"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// startShare is how long one namespace's overridden objects may keep the Works of all from being served.
const startShare = 20 * time.Second

var (
	errNamespaceUnseen = errors.New("the hub has not yet seen the object's namespace, and so its pod security level")
	errStarting        = errors.New("the hub is starting, and the namespace's overrides have had their share of that time")

	overrideSeed = maphash.MakeSeed()
)

// publish renders an object's Works. What it adds to the input is read only now that the binding is stored, since a
// change to any of it enqueues only the objects that have one.
func (s *Store) publish(result *reconcile.Result) {
	in, mark := *result.Render, s.restored.Load()
	in.HubID, in.Hold, in.RestoredAt = s.config.HubID, mark.hold, mark.at
	candidates := s.Overrides.Candidates(in.Key)
	if in.Content != nil {
		in.Overrides = candidates
	}
	if in.Key.Namespace != "" {
		defer s.confine(&in)()
	}
	works := render.Works(in)
	s.config.Works.Publish(in.Key, works)
	if result.Template == nil || len(candidates) == 0 {
		result.Memory.Overrides = 0
	} else {
		announceOverrides(result, works)
	}
}

// confine gives the renderer what the object's namespace allows. done is called once the Works are published.
func (s *Store) confine(in *render.Input) (done func()) {
	key := in.Key
	in.Limited = s.Usage.LimitedResources(key.Namespace)
	if in.Content != nil && interpreter.MayMakePods(key.GroupKind()) {
		if namespace := s.namespaceOf(key); namespace != nil {
			in.PodSecurity = podsecurity.Level(namespace.GetLabels())
		} else {
			in.Problem = cmp.Or(in.Problem, errNamespaceUnseen)
		}
	}

	began, starting := time.Now(), len(in.Overrides)+len(in.Revisions) > 0 && !s.config.Works.IsOpen()
	if starting && s.spendOnStart(key.Namespace, 0) > startShare {
		in.Problem = cmp.Or(in.Problem, errStarting)
		s.Enqueue.After(startShare, key)
	}
	taken, rejected := 0, false
	in.Reserve = func(bytes int) bool {
		if !s.overrideBytes.Take(key, taken+bytes, len(in.Clusters)) {
			rejected = true
			return false
		}
		taken += bytes
		return true
	}
	return func() {
		if starting {
			s.spendOnStart(key.Namespace, time.Since(began))
		}
		s.Enqueue.Backlog(s.overrideBytes.Settle(key, taken, rejected)...)
	}
}

// spendOnStart adds to a namespace's startTime, and returns it.
func (s *Store) spendOnStart(namespace string, more time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startTime[namespace] += more
	return s.startTime[namespace]
}

// announceOverrides adds an Event when the overrides of an object, or their failures, have changed.
func announceOverrides(result *reconcile.Result, works []*workv1alpha1.Work) {
	var applied, failures []string
	for _, work := range works {
		cluster, reason := workstore.ClusterOf(work), work.Annotations[flotillav1alpha1.HeldAnnotation]
		rules := work.Annotations[policyv1alpha1.AppliedClusterOverridesAnnotation] + work.Annotations[policyv1alpha1.AppliedOverridesAnnotation]
		switch {
		case override.IsFailure(reason):
			failures = append(failures, cluster+": "+reason)
		case rules != "":
			applied = append(applied, fmt.Sprint(cluster, " ", maphash.String(overrideSeed, rules)))
		}
	}
	slices.Sort(failures)
	slices.Sort(applied)
	sum := maphash.String(overrideSeed, string(result.Template.GetUID())+strings.Join(slices.Concat(applied, failures), "\n"))
	if sum == result.Memory.Overrides {
		return
	}
	if result.Memory.Overrides = sum; len(failures) > 0 {
		result.AddEvent(reconcile.Warning, result.Template, "ApplyOverridePolicyFailed", fmt.Sprintf("Held on %d of the clusters. %s", len(failures), failures[0]))
	}
	if len(applied) > 0 {
		result.AddEvent(reconcile.Routine, result.Template, "ApplyOverridePolicySucceed", fmt.Sprintf("Applied overrides for %d of the clusters.", len(applied)))
	}
}
