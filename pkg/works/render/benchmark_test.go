package render

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

func BenchmarkWorks(b *testing.B) {
	for _, size := range []int{10, 100, 1000} {
		in := divided(b)
		in.Binding.Spec.Clusters = nil
		for i := range size {
			name := fmt.Sprintf("m%04d", i)
			in.Clusters[name] = &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
			in.Binding.Spec.Clusters = append(in.Binding.Spec.Clusters, workv1alpha2.TargetCluster{Name: name, Replicas: int32(1 + i%3)})
		}
		b.Run(fmt.Sprintf("clusters=%d", size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if works := Works(in); len(works) != size {
					b.Fatalf("%d Works", len(works))
				}
			}
		})
	}
}
