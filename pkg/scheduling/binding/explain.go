package binding

import "github.com/flotilla-federation/flotilla/pkg/scheduling/placement"

// Explain is Schedule with the details of its reasons. It too sets the clusters, so b should be a copy.
func Explain(b *Binding, content *Content, fleet ScheduleInput) (placement.Explanation, error) {
	decision, err := Schedule(b, content, fleet)
	if err != nil {
		return placement.Explanation{}, err
	}
	return placement.Explain(decision, requestOf(b, content, fleet), fleet.Clusters), nil
}
