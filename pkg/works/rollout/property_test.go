package rollout

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Whatever happens, a bad revision gets no further than the canary, and a good one reaches every cluster in the end.
func TestRandomHistories(t *testing.T) {
	const policy = "{stages: [{name: canary, clusters: {clusterNames: [a]}, soak: 3m, approval: %t}, {name: others, maxConcurrent: 2}], progressDeadline: 2m, onFailure: %s}"
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(t, fmt.Sprintf(policy, seed%2 == 0, []string{"Pause", "Rollback"}[seed/2%2]), "a", "b", "c")
		report := func(name string) {
			if c, placed := w.Copies[name]; placed {
				health := Healthy
				if strings.HasPrefix(Find(w.state, c.Revision).Hash, "bad") {
					health = Unhealthy
				}
				w.report(health, name)
			}
		}
		ask := func(verb Verb) { w.ask(Request{Verb: verb, Revision: Latest(w.state).Number, Stage: w.state.Stage}) }
		for step := range 60 {
			other := string(rune('b' + random.IntN(4)))
			[]func(){
				func() { w.edit(fmt.Sprint([]string{"good", "bad"}[random.IntN(2)], random.IntN(4))) },
				func() { w.wait(time.Duration(random.IntN(240_000)) * time.Millisecond) },
				func() { w.restart(time.Duration(random.IntN(10)) * time.Minute) },
				func() { w.join(other) }, func() { w.leave(other) }, func() { report(other) }, func() { report("a") }, func() { report("a") },
				func() { ask(Approve) }, func() { ask([]Verb{Pause, Resume, Resume, Undo}[random.IntN(4)]) },
			}[random.IntN(10)]()
			if _, others, _ := strings.Cut(w.contents(), " "); strings.Contains(others, "bad") {
				t.Fatalf("seed %d, step %d: the clusters have %s", seed, step, w.contents())
			}
			if writes := w.reconcile().writes; w.reconcile().writes != writes {
				t.Fatalf("seed %d, step %d: reconciles go on writing: %+v", seed, step, w.state)
			}
		}
		w.edit("last")
		for range 10 {
			for _, name := range "abcde" {
				report(string(name))
			}
			w.wait(2 * time.Minute)
			ask(Approve)
		}
		if w.state.Phase != workv1alpha2.RolloutComplete || strings.Trim(w.contents(), "last ") != "" {
			t.Fatalf("seed %d: it ends with %s: %s", seed, w.contents(), Describe(w.state))
		}
	}
}
