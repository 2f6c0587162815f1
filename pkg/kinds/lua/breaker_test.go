package lua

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

func TestOneNamespaceCannotTripAScriptForOthers(t *testing.T) {
	s, err := Compile(`function F(obj) local s = "x" while obj.greedy do s = s .. s end return true end`, "F")
	if err != nil {
		t.Fatal(err)
	}
	call := func(namespace string, greedy any) error {
		_, err := s.Call(1, map[string]any{"metadata": map[string]any{"namespace": namespace}, "greedy": greedy})
		return err
	}
	for i := range int64(overrunsToTrip) {
		if call("a", i) == nil {
			t.Fatal("the call did not overrun")
		}
	}
	if own, other := call("a", false), call("b", false); own == nil || other != nil {
		t.Errorf("its own namespace got %v, and another %v", own, other)
	}
}
