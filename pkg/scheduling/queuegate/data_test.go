package queuegate

import (
	"strings"
	"testing"
)

func TestAJobReturnsToItsData(t *testing.T) {
	for name, test := range map[string]struct {
		home, spec string
		want, says string
	}{
		"although another has more room": {home: "m1 main ps", spec: anywhere, want: "m1"},
		"and waits for room":             {home: "m1 main ps full", spec: anywhere, says: "enough free capacity"},
		"or for a cordon to be lifted":   {home: "m1 main ps NoSchedule", spec: anywhere, says: "the data of its claims is on m1"},
		"unless it would be evicted":     {home: "m1 main ps NoExecute", spec: anywhere, want: "m2"},
		"or has another flavor now":      {home: "m1 main", spec: anywhere, want: "m2"},
		"or its policy has moved it":     {home: "m1 main ps", spec: only("m2"), want: "m2"},
		"or the member has left":         {home: "m0", spec: anywhere, want: "m2"},
	} {
		s := search(t, queued(twoSets, admitted), []string{test.home, "m2 main ps"}, test.spec)
		s.Required, _ = s.RequiredClusters([]string{"m1"})
		decision, got := s.Choose(), ""
		if decision.Scheduled() {
			got = decision.Clusters[0].Name
		}
		if got != test.want || !strings.Contains(decision.Message, test.says) {
			t.Errorf("%s: got %q, %q; want %q, %q", name, got, decision.Message, test.want, test.says)
		}
	}
}
