package override

import (
	"fmt"
	"strings"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

// A tenant writes its policies, but the time that they cost delays everybody. That time is counted in bytes of text
// that overriders read and write, so that the same input always has the same result.
const (
	// maxText is for one copy.
	maxText = 16 << 20
	// All of an object's copies have maxObjectText, and textPerCluster more for each cluster of the fleet.
	maxObjectText  = 32 << 20
	textPerCluster = 256 << 10

	// What else counts as text: an operation, a rule or a term of its selector that is tested, and a map's entry that is copied.
	operationCost = 64
	ruleCost      = 16
	entryCost     = 4
)

var (
	errTooMuchText   = fmt.Errorf("the overrides of one copy may rewrite at most %d MiB of text in all", maxText>>20)
	errTooManyCopies = fmt.Errorf("%sof the object: together its copies may rewrite at most %d MiB of text, and %d KiB more for each cluster",
		failurePrefix, maxObjectText>>20, textPerCluster>>10)
)

// Budget is what the overrides of one object's copies have left to spend. A nil one is unlimited.
type Budget int

// NewBudget returns that of an object in a fleet of so many clusters.
func NewBudget(clusters int) *Budget { return new(Budget(maxObjectText + clusters*textPerCluster)) }

// spend lets the last copy overdraw, and reports whether there was anything left.
func (b *Budget) spend(bytes int) bool {
	if b == nil {
		return true
	}
	had := *b > 0
	*b -= Budget(bytes)
	return had
}

// allowance is what is left of maxText.
type allowance int

func (a *allowance) spend(bytes int) error {
	if *a -= allowance(bytes); *a < 0 {
		return errTooMuchText
	}
	return nil
}

// spendOnAliases pays for a YAML document as its aliases expand.
func (a *allowance) spendOnAliases(document []byte) error {
	size, err := limits.AliasedSize(document, int(*a))
	if err != nil {
		return errNotYAML
	}
	return a.spend(size)
}

// copyCost is that of copying the maps and lists on a path.
func copyCost(document any, path string) int {
	cost := len(path)
	for p, err := parsePointer(path); err == nil && !p.done(); p = p.next() {
		switch parent := document.(type) {
		case map[string]any:
			cost += entryCost * len(parent)
		case []any:
			cost += len(parent)
		}
		document, err = p.child(document)
	}
	return cost
}

// testCost is that of finding whether a rule is for a cluster.
func testCost(target *policyv1alpha1.ClusterAffinity) int {
	if target == nil {
		return ruleCost
	}
	cost := ruleCost + len(target.ClusterNames) + len(target.Exclude)
	if selector := target.LabelSelector; selector != nil {
		cost += ruleCost * len(selector.MatchLabels)
		for _, requirement := range selector.MatchExpressions {
			cost += ruleCost * (1 + len(requirement.Values))
		}
	}
	if selector := target.FieldSelector; selector != nil {
		for _, requirement := range selector.MatchExpressions {
			cost += 1 + len(requirement.Values)
		}
	}
	return cost
}

// indentation bounds what YAML spends on indenting a value. Each item, and each word of a folded string, can start a line.
func indentation(value any, depth int) int {
	lines := func(text string) int { return 1 + strings.Count(text, " ") + strings.Count(text, "\n") }
	total := 2 * depth
	switch value := value.(type) {
	case string:
		total *= lines(value)
	case []any:
		for _, item := range value {
			total += indentation(item, depth+1)
		}
	case map[string]any:
		for key, item := range value {
			total += 2*depth*lines(key) + indentation(item, depth+1)
		}
	}
	return total
}
