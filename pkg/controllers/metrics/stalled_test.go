package metrics

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

func TestAControllerIsStalledWhileOneReconcileHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := priorityqueue.New[string]("hanging")
		defer queue.ShutDown()
		queue.Add("a")
		item, _ := queue.Get()
		if time.Sleep(time.Second); Stalled(time.Minute) != nil {
			t.Error("stalled at once")
		}
		time.Sleep(2 * time.Minute)
		if err := Stalled(time.Minute); err == nil || !strings.Contains(err.Error(), "hanging") {
			t.Errorf("got %v", err)
		}
		queue.Done(item)
		if time.Sleep(time.Second); Stalled(time.Minute) != nil {
			t.Error("still stalled after the reconcile has returned")
		}
	})
}
