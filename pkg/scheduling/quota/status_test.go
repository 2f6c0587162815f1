package quota

import (
	"testing"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

func TestAssignmentsAreSummed(t *testing.T) {
	q := parse[Quota](t, `
spec: {overall: {cpu: 9}, staticAssignments: [{clusterName: b}, {clusterName: a}, {clusterName: absent}]}
status: {aggregatedStatus: [{clusterName: a, used: {cpu: 1}}, {clusterName: b, used: {cpu: 2}},
  {clusterName: absent, used: {cpu: 50}}, {clusterName: dropped, used: {cpu: 50}}]}`)
	const (
		own    = "metadata: {labels: {federatedresourcequota.karmada.io/name: budget}}\n"
		report = "status: {conditions: [{type: Applied}], manifestStatuses: [{status: {used: {cpu: 4}}}]}"
	)
	for name, c := range map[string]struct{ work, want string }{
		"not reported again yet": {own, "cpu=3"},
		"reported":               {own + report, "cpu=6"},
		"with no copy":           {own + "status: {conditions: [{type: Applied}]}", "cpu=2"},
		"somebody else's":        {report, "cpu=2"},
	} {
		works := map[string]*workv1alpha1.Work{"a": parse[workv1alpha1.Work](t, c.work)}
		status := Status(q, amounts("cpu=100"), works, withdrawal.Clusters{"a": {}, "b": {}, "dropped": {}})
		var names string
		for _, item := range status.AggregatedStatus {
			names += item.ClusterName + " "
		}
		if got := show(status.OverallUsed); got != c.want || names != "a absent b " || show(status.Overall) != "cpu=9" {
			t.Errorf("%s: got %s from %s, want %s", name, got, names, c.want)
		}
	}
}
