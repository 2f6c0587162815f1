package queued

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
)

// Recorder tells of the life of a job or a pod in the queue, with the reasons that Kueue's clients know.
type Recorder struct{ *events.Recorder }

// Created says that an object has been given a Workload.
func (r Recorder) Created(obj client.Object, w *kueue.Workload) {
	r.Notable(obj, "CreatedWorkload", "Created Workload: "+client.ObjectKeyFromObject(w).String())
}

// Started says that an object runs on a Workload's reservation.
func (r Recorder) Started(obj client.Object, w *kueue.Workload) {
	r.Notable(obj, "Started", "Admitted by clusterQueue "+w.Status.Admission.ClusterQueue)
}

// Stopped says why an object has been told to stop.
func (r Recorder) Stopped(obj client.Object, why string) { r.Notable(obj, "Stopped", why) }

// Finished says that an object's Workload has ended.
func (r Recorder) Finished(obj client.Object, w *kueue.Workload) {
	r.Notable(obj, "FinishedWorkload", "Finished Workload: "+client.ObjectKeyFromObject(w).String())
}
