package failover

import (
	"math"
	"testing"
	"time"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestAMajorityOfUnreachableClustersIsAnOutage(t *testing.T) {
	// + is ready, - is unreachable, and ? was never reached.
	for fleet, want := range map[string]int{"--": 0, "++-": 0, "+--": 2, "++--": 0, "+---": 3, "++-??": 0, "--?": 0} {
		var clusters []*clusterv1alpha1.Cluster
		for _, state := range fleet {
			cluster := newCluster("m", state == '+')
			if state == '?' {
				cluster.Status.APIEnablements = nil
			}
			clusters = append(clusters, cluster)
		}
		if got := len(Outage(clusters)); got != want {
			t.Errorf("%s: got %d, want %d", fleet, got, want)
		}
	}
}

func TestEvictionsStartInOrderAtTheConfiguredRate(t *testing.T) {
	limiter := NewEvictionLimiter(0.5)
	ask := func(name string, want bool) {
		t.Helper()
		if got := limiter.Acquire(object.Key{Name: name}); got != want {
			t.Fatalf("%s: got %v", name, got)
		}
	}
	call := func(at time.Duration, want string) time.Time {
		t.Helper()
		key, called, again := limiter.GrantNext(epoch.Add(at))
		if key.Name != want || called != (want != "") {
			t.Fatalf("at %v: called %q, want %q", at, key.Name, want)
		}
		return again
	}
	for _, name := range []string{"a", "b", "c", "a", "d"} {
		ask(name, false)
	}
	limiter.Forget(object.Key{Name: "b"})
	call(0, "a")
	// A reconcile that began before the turn does not use it up.
	limiter.Done(object.Key{Name: "a"})
	ask("a", true)
	ask("a", true)
	limiter.Done(object.Key{Name: "a"})
	ask("a", false)
	if again := call(second, ""); !again.Equal(epoch.Add(2 * second)) {
		t.Errorf("again at %v", again)
	}
	call(2*second, "c")
	// Idle time saves up no burst.
	call(hour, "d")
	call(hour+second, "")
	call(hour+2*second, "a")
	if again := call(2*hour, ""); !again.IsZero() || limiter.Len() != 0 {
		t.Errorf("again at %v, with %d waiting", again, limiter.Len())
	}

	limiter = NewEvictionLimiter(0)
	ask("a", false)
	call(hour, "")
}

func TestAnInvalidRateIsRejected(t *testing.T) {
	for rate, valid := range map[float64]bool{0: true, 0.5: true, 1e6: true, -1: false, 1e-30: false, math.NaN(): false, math.Inf(1): false} {
		if err := (Options{Rate: rate}).Validate(); (err == nil) != valid {
			t.Errorf("%v: %v", rate, err)
		}
	}
}
