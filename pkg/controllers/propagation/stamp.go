package propagation

import (
	"maps"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// stampLife outlasts any backlog. After it a claim stands, as it does after a restart.
const stampLife = 10 * time.Minute

// stamps remembers the claims that admission has put on new objects. Such a claim is a guess that saves a write: a
// stronger policy may have been on its way, so the object's first pass matches it as if it had none.
type stamps struct{ guessed *cache.Expiring }

func (s stamps) hooks() hooks {
	return hooks{published: func(p *pass) {
		if bound(p) {
			s.guessed.Delete(p.key)
		}
	}}
}

// bound is false also while the binding is that of an earlier object of this name.
func bound(p *pass) bool {
	return p.binding != nil && p.template != nil && p.binding.Spec.Resource.UID == p.template.GetUID()
}

// provisional reports whether the claim on the pass's template is only a guess.
func (s stamps) provisional(p *pass) bool {
	if bound(p) {
		return false
	}
	guess, found := s.guessed.Get(p.key)
	return found && guess == match.ClaimOn(p.template)
}

// Stamp gives an object that is about to be created the claim that its first pass is likely to write.
func (c *Controller) Stamp(kind schema.GroupVersionKind, obj metav1.Object) {
	key := object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	// A Job with no labels of its own shares its pods' map, and gains more through it later on.
	job := kind == batchv1.SchemeGroupVersion.WithKind("Job")
	if key.Name == "" || job || !c.Works.IsOpen() || c.Queue != nil && queuegate.Routable(key.GroupKind()) {
		return
	}
	policies := c.policies.Candidates(key)
	if len(policies) == 0 || match.ClaimOn(obj) != (match.Claim{}) {
		return
	}
	chosen := match.Choose(match.Template{Key: key, Labels: obj.GetLabels(), APIVersions: []string{kind.GroupVersion().String()}}, policies)
	if chosen == nil || len(chosen.Policy.Spec.DependentOverrides) > 0 || chosen.Policy.Spec.ActivationPreference == policyv1alpha1.LazyActivation {
		return
	}
	claim := match.ClaimBy(chosen.Policy)
	c.stamps.guessed.Set(key, claim, stampLife)
	obj.SetLabels(withSet(obj.GetLabels(), claim.Labels()))
	obj.SetAnnotations(withSet(obj.GetAnnotations(), claim.Annotations()))
}

// withSet returns a new map, since defaulting lets an object and its pod template share one.
func withSet(own, claimed map[string]string) map[string]string {
	all := maps.Clone(claimed)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	for key, value := range own {
		if all[key] == "" {
			all[key] = value
		}
	}
	return all
}
