package propagation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// choose sets the template and, if one selects it, its policy.
func (p *pass) choose() {
	if p.found.State != templates.Present {
		p.readQueue()
		return
	}
	p.template = p.found.Newest
	if p.binding != nil && p.found.ByAPIVersion[p.binding.Spec.Resource.APIVersion] != nil {
		p.template = p.found.ByAPIVersion[p.binding.Spec.Resource.APIVersion]
	}
	if p.readQueue(); p.template.GetDeletionTimestamp() != nil {
		return
	}
	if route := p.queue.Route; route.ExcludesPolicies(p.template) {
		// A ProvisioningRequest goes out in the version that its member serves.
		p.template = cmp.Or(p.found.ByAPIVersion[provisioning.VersionOn(p.view.byName[route.Member])], p.template)
		return
	}
	if p.freezeIfTerminating() {
		return
	}
	if chosen := match.Choose(p.subject(), p.policies.Candidates(p.key)); chosen != nil {
		p.policy, p.preempts, p.template = chosen.Policy, chosen.Preempts, p.found.ByAPIVersion[chosen.APIVersion]
	}
	p.readAsWritten()
}

// subject returns the template as policies see it.
func (p *pass) subject() match.Template {
	claim := match.ClaimOn(p.template)
	if p.stamps.provisional(p) {
		claim = match.Claim{}
	}
	if claim == (match.Claim{}) && p.binding != nil && p.binding.Spec.Resource.UID == p.template.GetUID() {
		// A replace drops the claim from the template, and should not hand it to another policy.
		claim = match.ClaimOn(p.binding)
	}
	return match.Template{
		Key: p.key, Labels: p.template.GetLabels(), Claim: claim,
		APIVersions: slices.Collect(maps.Keys(p.found.ByAPIVersion)),
	}
}

// holder returns the claim of the template's policy, or the zero Claim.
func (p *pass) holder() match.Claim {
	if p.policy == nil {
		return match.Claim{}
	}
	return match.ClaimBy(p.policy)
}

// claim writes the policy's claim on the template, or removes one that no longer holds.
func (p *pass) claim(ctx context.Context) error {
	if p.template == nil || p.template.GetDeletionTimestamp() != nil || p.frozen() {
		return nil
	}
	claim := p.holder()
	annotations := claim.Annotations()
	if p.policy != nil {
		content := p.read()
		if p.problem = cmp.Or(p.problem, p.overrides.missing(p.policy)); p.problem != nil {
			return p.disarm(ctx)
		}
		p.activate(content.Hash)
		if annotations[flotillav1alpha1.DormantAnnotation] = ""; p.activation == match.Dormant {
			annotations[flotillav1alpha1.DormantAnnotation] = content.Hash
		}
	}
	patch := templates.MetadataPatch{
		Labels:      changes(p.template.GetLabels(), claim.Labels()),
		Annotations: changes(p.template.GetAnnotations(), annotations),
	}
	if len(patch.Labels)+len(patch.Annotations) > 0 {
		claimed, err := p.templates.PatchMetadata(ctx, p.template, patch)
		if err != nil {
			return fmt.Errorf("writing the policy's claim: %w", err)
		}
		p.template = claimed
	} else if !p.stamps.provisional(p) {
		return nil
	}
	if p.policy != nil {
		p.Recorder.Routine(p.template, "ApplyPolicySucceed", "Claimed by "+claim.String())
	}
	if p.preempts {
		p.Recorder.Notable(p.template, "PreemptPolicySucceed", "Taken over by "+claim.String())
	}
	return nil
}

// disarm keeps a selected webhook, role binding or the like from acting on the hub while its claim has to wait.
func (p *pass) disarm(ctx context.Context) error {
	if !inert.AppliesTo(p.key.GroupKind(), p.key.Namespace) || inert.MarksOn(p.template).Claimed {
		return nil
	}
	patch := templates.MetadataPatch{Annotations: map[string]*string{flotillav1alpha1.ClaimedAnnotation: new("true")}}
	marked, err := p.templates.PatchMetadata(ctx, p.template, patch)
	if err != nil {
		return fmt.Errorf("marking the object as claimed: %w", err)
	}
	p.template = marked
	return nil
}

// released returns the generation of a template that has only lost its claim since b accepted it, or 0.
func (p *pass) released(b *binding.Binding) int64 {
	if b == nil || p.policy != nil || p.content == nil || len(b.Spec.RequiredBy) > 0 ||
		p.content.Hash != b.Spec.TemplateHash || match.ClaimOn(p.content.Template) != (match.Claim{}) {
		return 0
	}
	return p.content.Template.GetGeneration()
}

// activate decides how far the policy takes effect on this content.
func (p *pass) activate(hash string) {
	seen := match.Versions{
		Hash: hash, DormantAt: p.template.GetAnnotations()[flotillav1alpha1.DormantAnnotation],
		NewClaim: match.ClaimOn(p.template) != p.holder(),
		// One etcd orders the writes of all kinds, and more finely than timestamps do.
		Newer: !assumecache.NotNewer(p.template, p.policy),
	}
	standing := p.standing()
	seen.Bound = standing.Spec.TemplateHash
	p.activation = match.Activate(p.policy, seen)
	p.dormant = p.activation == match.Dormant || p.activation == match.Unchanged && !binding.MatchesPolicy(standing, p.policy)
}

// changes returns the merge patch that gives current the wanted values. An empty value removes its key.
func changes(current, wanted map[string]string) map[string]*string {
	patch := map[string]*string{}
	for key, value := range wanted {
		if current[key] == value {
			continue
		}
		if patch[key] = nil; value != "" {
			patch[key] = &value
		}
	}
	return patch
}
