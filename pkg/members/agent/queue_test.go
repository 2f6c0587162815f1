package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/time/rate"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
)

func TestOnlyAnObjectThatWaitsKeepsItsPlace(t *testing.T) {
	for name, c := range map[string]struct {
		result outcome
		edit   int
	}{
		"its kind is being listed": {outcome{err: remote.ErrSyncing}, 0},
		"its namespace is missing": {outcome{err: errors.New("not found"), needs: prerequisite{namespace: "web"}}, 0},
		"the old copy is going":    {outcome{err: fmt.Errorf("%w for it", errWaiting)}, 0},
		"the member has timed out": {outcome{err: context.DeadlineExceeded}, backlog},
	} {
		if edit, rest := retryPriority(c.result, 0), retryPriority(c.result, backlog); edit != c.edit || rest != backlog {
			t.Errorf("%s: an edit gets %d and the backlog %d, want %d and %d", name, edit, rest, c.edit, backlog)
		}
	}
}

func TestAnEditOvertakesAFlood(t *testing.T) {
	q := newQueue()
	defer q.ShutDown()
	q.edits = rate.NewLimiter(0, 2)
	var flood []object.Key
	for i := range 100 {
		flood = append(flood, object.Key{Name: strconv.Itoa(i)})
		q.workChanged(flood[i])
	}
	edit := object.Key{Name: "edit"}
	q.edits = rate.NewLimiter(0, 1)
	q.workChanged(edit)

	var got []object.Key
	for q.Len() > 0 {
		key, _ := q.Get()
		got = append(got, key)
		q.Done(key)
	}
	if want := slices.Insert(flood, 2, edit); !slices.Equal(got, want) {
		t.Errorf("got the order %v, want %v", got, want)
	}
}
