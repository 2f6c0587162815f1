package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

func TestAWorkIsTheSameAmongOthersAsAlone(t *testing.T) {
	in := divided(t)
	shares := []workv1alpha2.TargetCluster{
		{Name: "m1", Replicas: 1}, {Name: "m2", Replicas: 1}, {Name: "m3", Replicas: 2}, {Name: "m4", Replicas: 1, Completions: new(int32(3))},
		{Name: "m5", Replicas: 1},
	}
	for _, share := range shares {
		in.Clusters[share.Name] = &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: share.Name, UID: types.UID(share.Name)}}
	}
	in.Binding.Spec.Clusters, in.Progress = shares, map[string]interpreter.Progress{"m5": {Finished: true}}
	together := byCluster(in)
	for i, share := range shares {
		in.Binding.Spec.Clusters = shares[i : i+1]
		if diff := cmp.Diff(byCluster(in)[share.Name], together[share.Name]); diff != "" {
			t.Errorf("%s (-alone +together):\n%s", share.Name, diff)
		}
	}
}
