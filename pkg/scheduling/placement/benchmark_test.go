package placement

import (
	"fmt"
	"testing"
)

func BenchmarkDecide(b *testing.B) {
	for _, size := range []int{10, 100, 1000} {
		var clusters fleet
		for i := range size {
			clusters = append(clusters, members(fmt.Sprintf("m%04d region=r%d", i, i%5))...)
		}
		for _, c := range []struct {
			name   string
			policy policy
		}{
			{"duplicated", policy{}},
			{"divided", weighted()},
			{"spread", spreading(weighted(), by("region", 3, 3), by("cluster", 3, size/2))},
		} {
			b.Run(fmt.Sprintf("%s/clusters=%d", c.name, size), func(b *testing.B) {
				req := workload(c.policy, int32(3*size))
				b.ReportAllocs()
				for b.Loop() {
					if decision := Decide(req, clusters); !decision.Scheduled() {
						b.Fatal(decision.Message)
					}
				}
			})
		}
	}
}
