package agent

import (
	"slices"
	"strconv"
	"testing"

	"golang.org/x/time/rate"

	"github.com/flotilla-federation/flotilla/internal/object"
)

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
