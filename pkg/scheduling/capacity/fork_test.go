package capacity

import "testing"

func TestAForkStartsFromTheLedgerAndLeavesItAlone(t *testing.T) {
	live := newBench(t)
	running, reserved, tried, probe := deployment("running", "cpu=1"), deployment("reserved", "cpu=1"), deployment("tried", "cpu=1"), deployment("probe", "cpu=1")
	live.run("a", running.Key, "cpu=1")
	live.Commit(reserved, on(2))

	fork := &bench{Ledger: live.Fork(), t: t}
	fork.m = fork.Cluster("m")
	fork.expect("at first", probe, 5)
	fork.Reserve(tried, on(3))
	fork.expect("with a reservation of its own", probe, 2)
	fork.Commit(reserved, on(2))
	fork.Commit(reserved, nil)
	fork.run("b", running.Key, "cpu=1")
	fork.expect("without the one that it started from", probe, 3)
	fork.Cluster("new")

	live.expect("in the original", probe, 5)
	if len(live.clusters) != 1 {
		t.Errorf("the original has %d clusters, want 1", len(live.clusters))
	}
}
