package propagation

import (
	"strconv"
	"testing"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestOnlyARestlessObjectRunsOutOfPasses(t *testing.T) {
	shared, passes := object.Key{Kind: "ConfigMap", Name: "shared"}, tally{}
	for i := range 10 * maxPasses {
		if !passes.allow(object.Key{Kind: "Deployment", Name: strconv.Itoa(i)}) || !passes.allow(shared) {
			t.Fatalf("refused at the workload %d", i)
		}
	}
	if alone := (tally{shared: maxPasses}); alone.allow(shared) {
		t.Error("an object may wake itself for ever")
	}
}
