package store

import (
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// guessLifetime outlasts any backlog. After it a claim stands, as it does after a restart.
const guessLifetime = 10 * time.Minute

func (s *Store) policyChanged(policy *match.Policy, deleted bool) {
	name := client.ObjectKeyFromObject(policy)
	if deleted || policy.DeletionTimestamp != nil {
		policy = nil
	} else {
		for _, selector := range policy.Spec.ResourceSelectors {
			s.Templates.Want(match.KindOf(selector))
		}
	}
	s.enqueueSelected(s.Policies.Set(name, policy))
	s.enqueueSelected(policy)
}

// enqueueSelected enqueues the objects that a policy, which may be nil, selects or has claimed.
func (s *Store) enqueueSelected(policy *match.Policy) {
	if s.started.Load() == nil {
		return
	}
	// One handler serves every namespace, so a policy with many selectors must not walk the whole hub for each.
	within := map[schema.GroupKind][]object.Key{}
	for i, scope := range match.ScopesOf(policy) {
		if scope.Namespace != "" && scope.Name != "" {
			s.Enqueue.Now(scope)
			continue
		}
		selects, claim := labels.Everything(), match.ClaimBy(policy)
		if scope.Kind != "" && scope.Name == "" && policy.Spec.ResourceSelectors[i].LabelSelector != nil {
			if parsed, err := metav1.LabelSelectorAsSelector(policy.Spec.ResourceSelectors[i].LabelSelector); err == nil {
				selects = parsed
			}
		}
		keys, known := within[scope.GroupKind()]
		if !known {
			keys = slices.DeleteFunc(s.KeysOf(scope.GroupKind()), func(key object.Key) bool { return policy.Namespace != "" && key.Namespace != policy.Namespace })
			within[scope.GroupKind()] = keys
		}
		s.Enqueue.Batch(slices.DeleteFunc(slices.Clone(keys), func(key object.Key) bool {
			if scope.Namespace != "" && scope.Namespace != key.Namespace || scope.Name != "" && scope.Name != key.Name {
				return true
			}
			// An object whose labels have just changed is enqueued already, but its binding may still name the policy.
			template, b := s.Templates.Get(key).Newest, s.Bindings.Get(key)
			return template != nil && !selects.Matches(labels.Set(template.GetLabels())) && (b == nil || match.ClaimOn(b) != claim)
		}))
	}
}

func (s *Store) priorityClassChanged(class *schedulingv1.PriorityClass, deleted bool) {
	update(s.PriorityClasses, object.Key{Name: class.Name}, class, deleted)
	for _, policy := range s.Policies.All() {
		if wanted := policy.Spec.SchedulePriority; wanted != nil && wanted.PriorityClassName == class.Name {
			s.enqueueSelected(policy)
		}
	}
}

func (s *Store) overrideChanged(policy *override.Policy, deleted bool) {
	name := client.ObjectKeyFromObject(policy)
	if deleted || policy.DeletionTimestamp != nil {
		policy = nil
	}
	previous := s.Overrides.Set(name, policy)
	if previous == nil || policy == nil {
		for _, dependent := range s.Policies.DependentOn(name) {
			s.enqueueSelected(dependent)
		}
	} else if previous.UID == policy.UID && previous.Generation == policy.Generation && override.Mark(previous) == override.Mark(policy) {
		return
	}
	if s.started.Load() == nil {
		return
	}
	keys := append(override.Scopes(previous), override.Scopes(policy)...)
	if slices.ContainsFunc(keys, func(scope object.Key) bool { return scope.Namespace == "" || scope.Name == "" }) {
		scopes := sets.New(keys...)
		keys = slices.DeleteFunc(append(s.Bindings.Keys(), s.Unbound()...), func(key object.Key) bool {
			enclosing := match.EnclosingScopes(key)
			return !scopes.HasAny(enclosing[:]...)
		})
	}
	s.Enqueue.Batch(keys)
}

// GuessClaim gives an object that is about to be created the claim that its first reconcile is likely to write, which
// saves that write.
func (s *Store) GuessClaim(kind schema.GroupVersionKind, obj metav1.Object) {
	key := object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	// A Job with no labels of its own shares its pods' map, and gains more through it later on.
	job := kind == batchv1.SchemeGroupVersion.WithKind("Job")
	if key.Name == "" || job || !s.config.Works.IsOpen() || s.config.Queue != nil && queuegate.Routable(key.GroupKind()) {
		return
	}
	policies := s.Policies.Candidates(key)
	if len(policies) == 0 || match.ClaimOn(obj) != (match.Claim{}) {
		return
	}
	chosen := match.Choose(match.Template{Key: key, Labels: obj.GetLabels(), APIVersions: []string{kind.GroupVersion().String()}}, policies)
	if chosen == nil || len(chosen.Policy.Spec.DependentOverrides) > 0 || chosen.Policy.Spec.ActivationPreference == policyv1alpha1.LazyActivation {
		return
	}
	claim := match.ClaimBy(chosen.Policy)
	s.guesses.Set(key, claim, guessLifetime)
	obj.SetLabels(withClaim(obj.GetLabels(), claim.Labels()))
	obj.SetAnnotations(withClaim(obj.GetAnnotations(), claim.Annotations()))
}

// withClaim returns a new map, since defaulting lets an object and its pod template share one.
func withClaim(own, claimed map[string]string) map[string]string {
	maps.DeleteFunc(claimed, func(_, value string) bool { return value == "" })
	return labels.Merge(own, claimed)
}
