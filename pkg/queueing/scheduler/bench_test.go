package scheduler

import (
	"fmt"
	"math/rand/v2"
	"testing"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// BenchmarkDrain queues Workloads in 30 ClusterQueues of 5 cohorts, and then ends them one by one, with a decision
// after each. The time per admission should not grow with their number.
func BenchmarkDrain(b *testing.B) {
	for _, policy := range []kueue.PreemptionPolicy{neverFit, lower} {
		for _, n := range []int{1500, 15000} {
			b.Run(fmt.Sprintf("preempt=%s/workloads=%d", policy, n), func(b *testing.B) {
				for b.Loop() {
					drainBacklog(b, policy, n)
				}
				b.ReportMetric(float64(b.N*n)/b.Elapsed().Seconds(), "admissions/s")
			})
		}
	}
}

func drainBacklog(b *testing.B, policy kueue.PreemptionPolicy, n int) {
	w, random := newWorld(), rand.New(rand.NewPCG(1, 1))
	for i := range 30 {
		w.put(cq(fmt.Sprint("q", i), "f cpu=8/16 memory=32Gi/64Gi, g cpu=8/16 memory=32Gi/64Gi", preempts(policy, policy),
			func(q *kueue.ClusterQueue) { q.Spec.CohortName = fmt.Sprint("c", i%5) }))
	}
	sizes := []int32{1, 1, 1, 1, 1, 1, 1, 4, 4, 12}
	for i := range n {
		w.put(wl(fmt.Sprint("w", i), fmt.Sprint("q", i%30), "cpu=1 memory=4Gi", count(sizes[random.IntN(len(sizes))]), priority(random.Int32N(3))))
	}
	var running []string
	for finished := 0; finished < n; {
		d := w.Decide()
		w.write(d)
		w.TakeChanges()
		for _, r := range d.Reservations {
			running = append(running, r.Workload.Name)
		}
		for _, p := range d.Preemptions {
			w.release(p.Victim.Name)
		}
		if len(running) == 0 {
			b.Fatalf("only %d finished", finished)
		}
		if holding(w.workload(running[0])) {
			w.finish(running[0])
			finished++
		}
		running = running[1:]
	}
}
