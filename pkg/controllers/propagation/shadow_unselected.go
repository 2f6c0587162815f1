package propagation

import "github.com/flotilla-federation/flotilla/pkg/scheduling/match"

// unselected says why no policy has an object.
func (p *pass) unselected() string {
	subject := match.Template{Key: p.key}
	if p.template != nil {
		subject.Labels = p.template.GetLabels()
	}
	if exclusion := match.ExclusionReason(subject); exclusion != "" {
		return "it stays on the hub: " + exclusion
	}
	if match.NeedsTargeting(p.key) {
		return "no policy selects it by name or by a label, and its kind alone is not enough, so it stays on the hub"
	}
	return "no policy selects it, so it stays on the hub"
}
