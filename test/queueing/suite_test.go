// Package queueing tests the queue from outside, on hubs with no members.
package queueing

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"github.com/flotilla-federation/flotilla/test/harness"
)

var (
	ctx      context.Context
	programs harness.Programs

	// scheduled is a hub as users run it. manual has no queue scheduler, so specs write the reservations.
	scheduled, manual *harness.Hub

	// hub is the running spec's, and ns its own namespace there.
	hub *harness.Hub
	ns  harness.Namespace
)

func TestQueueing(t *testing.T) {
	ctx = t.Context()
	harness.RunSuite(t, "Queueing")
}

var _ = BeforeSuite(func() {
	programs = harness.Build("../..")
	scheduled = harness.StartHub(ctx, programs)
	manual = harness.StartHub(ctx, programs, "--disable=queue-scheduler")
})

// on makes the specs of a container use one of the hubs.
func on(which **harness.Hub) {
	BeforeEach(func() {
		hub = *which
		ns = hub.NewNamespace("q")
	})
}

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() && hub != nil {
		harness.ReportLog("the hub", hub.Log())
	}
})
