package script

import (
	"errors"
	"testing"
	"time"
)

func TestABreakerLetsOneProbeThroughUntilACallSucceeds(t *testing.T) {
	var b breaker
	now := time.Now()
	expect := func(want error) {
		t.Helper()
		if got := b.admit(now); !errors.Is(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	for range overrunsToTrip {
		expect(nil)
		b.record(errTime)
	}
	expect(errTime)
	now = now.Add(probeInterval)
	expect(nil)
	expect(errTime)
	b.record(nil)
	expect(nil)
}
