package simulate

import (
	"strconv"
	"testing"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestOnlyARestlessObjectRunsOutOfReconciles(t *testing.T) {
	shared, reconciles := object.Key{Kind: "ConfigMap", Name: "shared"}, tally{}
	for i := range 10 * maxReconciles {
		if !reconciles.allow(object.Key{Kind: "Deployment", Name: strconv.Itoa(i)}) || !reconciles.allow(shared) {
			t.Fatalf("refused at the workload %d", i)
		}
	}
	if alone := (tally{shared: maxReconciles}); alone.allow(shared) {
		t.Error("an object may enqueue itself for ever")
	}
}
