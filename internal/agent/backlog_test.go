package agent

import (
	"slices"
	"strconv"
	"testing"

	"k8s.io/client-go/util/workqueue"

	"github.com/flotilla-federation/flotilla/internal/object"
)

func TestAChangeOvertakesTheBacklog(t *testing.T) {
	queue := workqueue.NewTyped[object.Key]()
	defer queue.ShutDown()
	var old []object.Key
	for i := range 100 {
		old = append(old, object.Key{Name: strconv.Itoa(i)})
	}
	b, changed := newBacklog(queue), object.Key{Name: "changed"}
	b.add(old...)
	b.add(old[workers:]...)
	queue.Add(changed)

	var got []object.Key
	for queue.Len() > 0 {
		key, _ := queue.Get()
		b.topUp()
		got = append(got, key)
		queue.Done(key)
	}
	if want := slices.Insert(old, workers, changed); !slices.Equal(got, want) {
		t.Errorf("got the order %v, want %v", got, want)
	}
}
