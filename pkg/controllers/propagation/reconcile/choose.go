package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// errTerminating holds the objects of a namespace that is being deleted. Its policies and overrides go in no order, so
// what is left of them must not decide what becomes of the copies.
var errTerminating = errors.New("the namespace is being deleted")

// choose sets the template, its policy and the queue's verdict.
func (s *scope) choose() error {
	s.choosePolicy()
	s.checkAdmission()
	if s.Policy == nil {
		return nil
	}
	if err := s.awaitClaimedPolicy(); err != nil {
		return err
	}
	return s.confirmNamespace()
}

// choosePolicy sets the template and, if one selects it, its policy.
func (s *scope) choosePolicy() {
	if s.Found.State != templates.Present {
		return
	}
	s.Template = s.Found.Newest
	if s.Binding != nil {
		s.Template = cmp.Or(s.Found.ByAPIVersion[s.Binding.Spec.Resource.APIVersion], s.Template)
	}
	if !s.live() {
		return
	}
	if route := s.Queue.Route; route.ExcludesPolicies(s.Template) {
		// A ProvisioningRequest goes out in the version that its member serves.
		s.Template = cmp.Or(s.Found.ByAPIVersion[provisioning.VersionOn(s.Clusters.ByName[route.Member])], s.Template)
		return
	}
	if s.Terminating {
		s.freeze()
		return
	}
	if chosen := match.Choose(s.subject(), s.ledgers.Policies.Candidates(s.Key)); chosen != nil {
		s.Policy, s.preempts, s.Template = chosen.Policy, chosen.Preempts, s.Found.ByAPIVersion[chosen.APIVersion]
	}
	s.chooseWrittenVersion()
}

// subject returns the template as policies see it.
func (s *scope) subject() match.Template {
	claim := match.ClaimOn(s.Template)
	if s.claimIsGuess() {
		claim = match.Claim{}
	}
	if claim == (match.Claim{}) && s.HasBinding() {
		// A replace drops the claim from the template, and should not hand it to another policy.
		claim = match.ClaimOn(s.Binding)
	}
	return match.Template{Key: s.Key, Labels: s.Template.GetLabels(), Claim: claim, APIVersions: slices.Collect(maps.Keys(s.Found.ByAPIVersion))}
}

// claimIsGuess reports whether the template's claim is still the one that admission gave it to save a write. A
// stronger policy may have been on its way, so the first reconcile matches the template as if it had none.
func (s *scope) claimIsGuess() bool {
	return s.Guess != match.Claim{} && !s.HasBinding() && s.Guess == match.ClaimOn(s.Template)
}

// Claim returns that of the template's policy, or the zero Claim.
func (r *Result) Claim() match.Claim {
	if r.Policy == nil {
		return match.Claim{}
	}
	return match.ClaimBy(r.Policy)
}

// awaitClaimedPolicy keeps other policies from a template that was created with a claim, as karmadactl promote does it.
// Templates and policies come by separate watches, so the template can arrive before the policy that it names.
func (s *scope) awaitClaimedPolicy() error {
	claim := match.ClaimOn(s.Template)
	if s.Binding != nil || claim.ID == "" || claim == s.Claim() || len(validation.IsDNS1123Subdomain(claim.Name)) > 0 ||
		claim.Namespace != "" && claim.Namespace != s.Key.Namespace {
		return nil
	}
	if s.ledgers.Policies.Has(claim) {
		// It may have arrived since the choice was made.
		s.choosePolicy()
		return nil
	}
	if exists, err := s.hub.PolicyExists(claim); err != nil || !exists {
		return err
	}
	return stale(claim.String(), "it has not been seen yet")
}

// confirmNamespace asks the API server before another policy takes over from one that has gone, since the watch of
// namespaces may be behind that of policies.
func (s *scope) confirmNamespace() error {
	if claim := s.subject().Claim; claim.Namespace == "" || claim == s.Claim() || s.ledgers.Policies.Has(claim) {
		return nil
	}
	terminating, err := s.hub.NamespaceTerminating(s.Key.Namespace)
	if err != nil {
		return fmt.Errorf("reading the namespace: %w", err)
	}
	if terminating {
		s.freeze()
	}
	return nil
}

// freeze leaves the template with no policy and its binding as it is. The retries notice a new namespace of that name.
func (s *scope) freeze() {
	s.read()
	s.Policy, s.preempts, s.Problem = nil, false, errTerminating
}

func (s *scope) namespaceTerminating() bool { return errors.Is(s.Problem, errTerminating) }

// chooseWrittenVersion takes the template in the version that its author wrote, if the hub cannot convert it.
func (s *scope) chooseWrittenVersion() {
	crd := s.ledgers.Definitions.Get(object.Key{Group: s.Key.Group, Kind: s.Key.Kind})
	if crd == nil {
		return
	}
	apiVersion, err := inert.WrittenIn(crd, s.Found.Newest)
	if apiVersion == "" {
		s.Problem = err
		return
	}
	template := s.Found.ByAPIVersion[apiVersion]
	if template == nil {
		s.ledgers.Templates.Want(schema.FromAPIVersionAndKind(apiVersion, s.Key.Kind))
		template = s.ledgers.Templates.Get(s.Key).ByAPIVersion[apiVersion]
	}
	if template != nil {
		// The watch of one version can be behind that of another.
		if own, _ := inert.WrittenIn(crd, template); own == apiVersion {
			s.Template, s.Problem = template, overrideOfAnotherVersion(crd, template, s.ledgers.Overrides.Candidates(s.Key))
			return
		}
	}
	s.Problem = fmt.Errorf("waiting to read the object in %s, since the hub cannot convert it from that version; if that is no longer served, apply it in another", apiVersion)
}

// overrideOfAnotherVersion holds the copies in place of sending them without an override, whose paths may not fit this version.
func overrideOfAnotherVersion(crd *apiextensionsv1.CustomResourceDefinition, template *unstructured.Unstructured, candidates []*override.Policy) error {
	applied := override.Select(template, candidates)
	for _, version := range crd.Spec.Versions {
		other := &unstructured.Unstructured{Object: maps.Clone(template.Object)}
		other.SetAPIVersion(crd.Spec.Group + "/" + version.Name)
		for _, policy := range override.Select(other, candidates) {
			if !slices.Contains(applied, policy) {
				return fmt.Errorf("%s selects the object in %s, but it was written in %s and the hub cannot convert it; use one version for both",
					override.Describe(policy), other.GetAPIVersion(), template.GetAPIVersion())
			}
		}
	}
	return nil
}
