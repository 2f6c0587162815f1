package admission

import "k8s.io/apimachinery/pkg/util/validation/field"

// Limits of one policy. Every reconcile of every object that it selects pays for them.
const (
	maxResourceSelectors = 500
	maxStaticWeights     = 500
	maxSpreadConstraints = 8
	maxTolerations       = 64
	maxRequirements      = 64
	maxClusterNames      = 5000
	maxAffinityTerms     = 32
	// Each binding holds the placement, beside a status that grows with the fleet.
	maxPlacementBytes = 512 << 10
)

// Limits of one Cluster.
const (
	maxClusterNameLength = 48
	maxTaints            = 64
	maxZones             = 64
	maxResourceModels    = 64
)

// maxProblems keeps a rejection readable.
const maxProblems = 20

func tooMany(path *field.Path, count, limit int) field.ErrorList {
	if count > limit {
		return field.ErrorList{field.TooMany(path, count, limit)}
	}
	return nil
}
