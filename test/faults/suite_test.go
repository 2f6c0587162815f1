// Package faults tests that the hub keeps its promises while its parts are killed, paused and cut off.
// docs/reference/reliability.md has the method.
package faults

import (
	"context"
	"flag"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/test/harness"
)

const root = "../.."

// The defaults are the short run of `make test`.
var (
	seed           = flag.Uint64("seed", 1, "Chooses the faults and the writes.")
	count          = flag.Int("faults", len(kinds()), "Number of faults. Every 15 have one of each kind.")
	patience       = flag.Duration("patience", 2*harness.Patience, "How long the fleet may take to come to rest.")
	goOn           = flag.Bool("go-on", false, "Go on after a round with violations.")
	objects        = flag.Int("objects", 40, "Number of objects in the restart spec.")
	kills          = flag.Int("kills", 1, "How often the restart spec kills the hub.")
	withBrokenRule = flag.Bool("broken", false, "Add the spec that runs an agent with a broken deletion rule.")
)

var (
	ctx      context.Context
	programs harness.Programs
)

func TestFaults(t *testing.T) {
	ctx = t.Context()
	// Its clients complain of every fault.
	klog.SetLogger(klog.Logger{})
	harness.RunSuite(t, "Faults")
}

var _ = BeforeSuite(func() {
	programs = harness.Build(root)
})
