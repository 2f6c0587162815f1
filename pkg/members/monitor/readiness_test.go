package monitor

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

func TestAChangeOfHealthMustLastBeforeReadyFlips(t *testing.T) {
	opts := Options{StatusPeriod: 10 * time.Second, FailureThreshold: 30 * time.Second, SuccessThreshold: 20 * time.Second}
	// A step is a probe that passes (+), passes at the last moment (s), is refused (-) or times out (h).
	// Step c changes the connection.
	for _, tc := range []struct {
		name        string
		stored      metav1.ConditionStatus
		steps, want string
	}{
		{"the first success counts at once", "", "+", "T"},
		{"also after failures", "", "--+", "FFT"},
		{"a failure must last", "", "+----", "TTTTF"},
		{"a success in between starts the count again", "", "+---+---", "TTTTTTTT"},
		{"a recovery must last", "", "+----++-+++", "TTTTFFFFFFT"},
		{"one hanging probe flips nothing", "", "+h+", "TTT"},
		{"the time spent hanging counts", "", "+hh", "TTF"},
		{"but not towards a recovery", metav1.ConditionFalse, "s+++", "FFFT"},
		{"a restart keeps Ready", metav1.ConditionTrue, "----", "TTTF"},
		{"a restart keeps unready", metav1.ConditionFalse, "+++", "FFT"},
		{"Unknown gives way at once", metav1.ConditionUnknown, "+", "T"},
		{"a repaired connection counts at once", metav1.ConditionFalse, "-c+", "FFT"},
		{"a broken one does not", metav1.ConditionTrue, "c----+", "TTTTFF"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			cluster := &clusterv1alpha1.Cluster{}
			if tc.stored != "" {
				cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: tc.stored, Reason: "Stored"}}
				cluster.Status.APIEnablements = []clusterv1alpha1.APIEnablement{{GroupVersion: "v1"}}
			}
			state, now, got := storedReadiness(cluster), time.Unix(0, 0), ""
			for _, step := range tc.steps {
				p := probeResult{Health: probe.Health{Reason: probe.ReasonNotReachable}, start: now, end: now}
				switch step {
				case '+':
					p.Health = probe.Healthy
				case 's':
					p.Health, p.end = probe.Healthy, now.Add(opts.requestTimeout())
				case 'h':
					p.end = now.Add(opts.requestTimeout())
				}
				if step == 'c' {
					state = state.reconnected()
				} else {
					state = state.after(p, opts)
				}
				now = now.Add(max(opts.StatusPeriod, p.end.Sub(now)))
				condition := state.condition()
				if condition.Reason != "Stored" && state.ready != (condition.Reason == probe.ReasonReady) {
					t.Errorf("after %q the condition contradicts itself: %+v", got, condition)
				}
				got += string(condition.Status[:1])
			}
			if got != tc.want {
				t.Errorf("%s gives %s, want %s", tc.steps, got, tc.want)
			}
		})
	}
}
