package cluster

import (
	"testing"
	"time"

	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
)

func TestHowLongAnAgentMayBeSilent(t *testing.T) {
	defaults := monitor.Options{StatusPeriod: 10 * time.Second, FailureThreshold: 30 * time.Second}
	for _, c := range []struct {
		name     string
		opts     monitor.Options
		versions []string
		want     time.Duration
	}{
		{"one that was heard", defaults, []string{"1", "2"}, 40 * time.Second},
		{"one that renews at the last moment", defaults, []string{"1", "2", "2", "2", "2", "2", "2", "2", "2", "3"}, 40 * time.Second},
		{"one that this hub has not heard", defaults, []string{"7"}, 60 * time.Second},
		{"no threshold", monitor.Options{StatusPeriod: time.Second}, []string{"1", "2"}, 4 * time.Second},
		{"a long threshold", monitor.Options{StatusPeriod: time.Second, FailureThreshold: time.Minute}, []string{"1", "2"}, 61 * time.Second},
	} {
		var s silence
		for _, version := range c.versions {
			if s = s.after(version); s.tooLong(c.opts) {
				t.Errorf("%s: too long at version %s", c.name, version)
			}
		}
		var got time.Duration
		for ; !s.tooLong(c.opts); s = s.after(s.version) {
			got += c.opts.StatusPeriod / checksPerPeriod
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}
