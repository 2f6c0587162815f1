package quota

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

func TestWhatARejectedChangeKeeps(t *testing.T) {
	const (
		applied = "metadata: {annotations: {policy.karmada.io/applied-placement: old}}\n"
		evicted = "gracefulEvictionTasks: [{fromCluster: b}], "
		before  = applied + "spec: {" + divided + oneCPU + "templateHash: old, replicas: 4, " +
			"clusters: [{name: a, replicas: 1}, {name: b, replicas: 1}, {name: gone, replicas: 2}]}"
		grown = "templateHash: new, replicas: 6, replicaRequirements: {resourceRequest: {cpu: 2}}, "
	)
	var in binding.ScheduleInput
	for _, name := range []string{"a", "b", "c"} {
		in.Clusters = append(in.Clusters, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for name, c := range map[string]struct {
		keep       func(next, before *binding.Binding, content *binding.Content, in binding.ScheduleInput)
		next, want string
	}{
		"divided shares":     {revertPlacement, divided + grown, divided + grown + "clusters: [{name: a, replicas: 1}, {name: b, replicas: 1}]"},
		"duplicated copies":  {revertPlacement, grown, grown + "clusters: [{name: a, replicas: 6}, {name: b, replicas: 6}]"},
		"no evicted cluster": {revertPlacement, divided + evicted, divided + evicted + "clusters: [{name: a, replicas: 1}]"},
		"content, still divided": {revertContent, grown,
			divided + oneCPU + "templateHash: old, replicas: 4, clusters: [{name: a, replicas: 1}, {name: b, replicas: 1}]"},
	} {
		next := parse[binding.Binding](t, "metadata: {annotations: {policy.karmada.io/applied-placement: new}}\n"+
			"spec: {"+c.next+"clusters: [{name: c, replicas: 6}]}")
		stored := parse[binding.Binding](t, before)
		c.keep(next, stored, nil, in)
		if diff := cmp.Diff(parse[binding.Binding](t, applied+"spec: {"+c.want+"}"), next, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if diff := cmp.Diff(parse[binding.Binding](t, before), stored); diff != "" {
			t.Errorf("%s changed the stored binding: %s", name, diff)
		}
	}
}
