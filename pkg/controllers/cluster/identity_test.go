package cluster

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

func TestAMemberBelongsToOneCluster(t *testing.T) {
	joined := func(name, id string, at int64) clusterv1alpha1.Cluster {
		return clusterv1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(at, 0)}, Spec: clusterv1alpha1.ClusterSpec{ID: id},
		}
	}
	// Each Cluster reaches the member x.
	for name, test := range map[string]struct {
		cluster, other clusterv1alpha1.Cluster
		rejected       bool
	}{
		"alone":                     {joined("a", "x", 1), joined("b", "y", 1), false},
		"rebuilt":                   {joined("a", "old", 1), joined("b", "y", 1), false},
		"rebuilt, and joined anew":  {joined("a", "old", 1), joined("b", "x", 2), true},
		"written with no id":        {joined("a", "", 1), joined("b", "x", 2), true},
		"the older of two":          {joined("b", "x", 1), joined("a", "x", 2), false},
		"the younger of two":        {joined("a", "x", 2), joined("b", "x", 1), true},
		"the first of equal age":    {joined("a", "x", 1), joined("b", "x", 1), false},
		"the second of equal age":   {joined("b", "x", 1), joined("a", "x", 1), true},
		"ahead of a lagging reader": {joined("a", "old", 1), joined("a", "x", 1), false},
	} {
		if got := joinedTwice(&test.cluster, "x", []clusterv1alpha1.Cluster{test.cluster, test.other}); (got != "") != test.rejected {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
