package propagation

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-federation/flotilla/internal/match"
	"github.com/flotilla-federation/flotilla/internal/templates"
)

// choose sets the template and, if one selects it, its policy.
func (p *pass) choose() {
	if p.found.State != templates.Present {
		return
	}
	p.template = p.found.Newest
	if p.binding != nil && p.found.ByAPIVersion[p.binding.Spec.Resource.APIVersion] != nil {
		p.template = p.found.ByAPIVersion[p.binding.Spec.Resource.APIVersion]
	}
	if p.template.GetDeletionTimestamp() != nil {
		return
	}
	claim := match.ClaimOn(p.template)
	if claim == (match.Claim{}) && p.binding != nil && p.binding.Spec.Resource.UID == p.template.GetUID() {
		// A replace drops the claim from the template, and should not hand it to another policy.
		claim = match.ClaimOn(p.binding)
	}
	chosen := match.Choose(match.Template{
		Key: p.key, Labels: p.template.GetLabels(), Claim: claim,
		APIVersions: slices.Collect(maps.Keys(p.found.ByAPIVersion)),
	}, p.policies.Candidates(p.key))
	if chosen != nil {
		p.policy, p.template = chosen.Policy, p.found.ByAPIVersion[chosen.APIVersion]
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
	if p.template == nil || p.template.GetDeletionTimestamp() != nil {
		return nil
	}
	claim := p.holder()
	patch := templates.MetadataPatch{
		Labels:      changes(p.template.GetLabels(), claim.Labels()),
		Annotations: changes(p.template.GetAnnotations(), claim.Annotations()),
	}
	if len(patch.Labels)+len(patch.Annotations) == 0 {
		return nil
	}
	claimed, err := p.templates.PatchMetadata(ctx, p.template, patch)
	if err != nil {
		return fmt.Errorf("writing the policy's claim: %w", err)
	}
	p.template = claimed
	if p.policy != nil {
		p.Recorder.Routine(p.template, "ApplyPolicySucceed", "Claimed by "+claim.String())
	}
	return nil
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
