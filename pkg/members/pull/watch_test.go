package pull

import (
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

func TestNoWatchHidesABatchThatMayStillBeApplied(t *testing.T) {
	var q echoFilter
	first, second := watch.NewFake(), watch.NewFake()
	for _, step := range []struct {
		name    string
		do      func()
		id      workstore.Reporter
		stopped bool
	}{
		{"a batch fails before any watch", func() { q.restartWatch(q.reporter()) }, workstore.Anyone, false},
		{"a watch begins with a list", func() { q.opened(first, 1, true) }, workstore.Anyone, false},
		{"a batch fails meanwhile", func() { q.restartWatch(q.reporter()) }, workstore.Anyone, false},
		{"the list is in", q.listed, 1, false},
		{"a batch with its id fails", func() { q.restartWatch(1) }, workstore.Anyone, true},
		{"the watch is resumed", func() { q.opened(second, 2, false) }, 2, true},
		{"a batch with the earlier id fails", func() { q.restartWatch(1) }, 2, true},
	} {
		if step.do(); q.reporter() != step.id || first.IsStopped() != step.stopped || second.IsStopped() {
			t.Fatalf("%s: the id is %d, and the watches are stopped: %t, %t", step.name, q.reporter(), first.IsStopped(), second.IsStopped())
		}
	}
}
