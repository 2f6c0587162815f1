package reconcile

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// claim writes the policy's claim on the template, or removes one that no longer holds.
func (s *scope) claim() error {
	if !s.live() || s.namespaceTerminating() {
		return nil
	}
	claim := s.Claim()
	annotations := claim.Annotations()
	if s.Policy != nil {
		content := s.read()
		if s.Problem = cmp.Or(s.Problem, s.missingOverrides()); s.Problem != nil {
			return s.deactivate()
		}
		s.activate(content.Hash)
		if annotations[flotillav1alpha1.DormantAnnotation] = ""; s.activation == match.Dormant {
			annotations[flotillav1alpha1.DormantAnnotation] = content.Hash
		}
	}
	if patch := templates.PatchTo(s.Template, claim.Labels(), annotations); len(patch.Labels)+len(patch.Annotations) > 0 {
		if err := s.write(PatchTemplate(patch), "writing the policy's claim"); err != nil {
			return err
		}
	} else if !s.claimIsGuess() {
		return nil
	}
	if s.Policy != nil {
		s.AddEvent(Routine, s.Template, "ApplyPolicySucceed", "Claimed by "+claim.String())
	}
	if s.preempts {
		s.AddEvent(Notable, s.Template, "PreemptPolicySucceed", "Taken over by "+claim.String())
	}
	return nil
}

// missingOverrides returns an error that names the policy's dependentOverrides that do not exist, if there are any.
func (s *scope) missingOverrides() error {
	var absent []string
	for _, name := range s.Policy.Spec.DependentOverrides {
		if s.ledgers.Overrides.Get(types.NamespacedName{Namespace: s.Policy.Namespace, Name: name}) == nil {
			absent = append(absent, override.Describe(&override.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: s.Policy.Namespace, Name: name}}))
		}
	}
	if len(absent) == 0 {
		return nil
	}
	return fmt.Errorf("%s waits for its dependentOverrides: there is no %s", s.Claim(), strings.Join(absent, " and no "))
}

// deactivate keeps a selected webhook, role binding or the like from acting on the hub while its claim has to wait.
func (s *scope) deactivate() error {
	if !inert.AppliesTo(s.Key.GroupKind(), s.Key.Namespace) || inert.MarksOn(s.Template).Claimed {
		return nil
	}
	return s.write(PatchTemplate{Annotations: map[string]*string{flotillav1alpha1.ClaimedAnnotation: new("true")}}, "marking the object as claimed")
}

// activate decides how far the policy takes effect on this content.
func (s *scope) activate(hash string) {
	current := s.currentBinding()
	s.activation = match.Activate(s.Policy, match.Versions{
		Hash: hash, Bound: current.Spec.TemplateHash, DormantAt: s.Template.GetAnnotations()[flotillav1alpha1.DormantAnnotation],
		NewClaim: match.ClaimOn(s.Template) != s.Claim(),
		// One etcd orders the writes of all kinds, and more finely than timestamps do.
		Newer: !assumecache.NotNewer(s.Template, s.Policy),
	})
	s.Dormant = s.activation == match.Dormant || s.activation == match.Unchanged && !binding.MatchesPolicy(current, s.Policy)
}
