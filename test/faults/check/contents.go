package check

// Sighting is a state that a copy was in, if only for a moment.
type Sighting struct {
	Object, Cluster string
	// Overridden is set if the override selects it. OverrideFor is the cluster whose rule the copy has got.
	Overridden  bool
	OverrideFor string
	// Broken is set if its pods cannot start. Canary is the first stage of its rollout, if it has one.
	Broken bool
	Canary string
}

// Contents checks that no copy ever lacked its cluster's override, and that no broken revision passed a canary.
func Contents(sightings []Sighting) []string {
	var v findings
	for _, s := range sightings {
		if s.Overridden && s.OverrideFor != s.Cluster {
			v.add("wrong override: %s on %s had the one for %q", s.Object, s.Cluster, s.OverrideFor)
		}
		if s.Broken && s.Canary != "" && s.Canary != s.Cluster {
			v.add("broken revision: %s passed its canary %s, and reached %s", s.Object, s.Canary, s.Cluster)
		}
	}
	return v
}
