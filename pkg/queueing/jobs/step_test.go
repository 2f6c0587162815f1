package jobs

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

var now = time.Unix(1e9, 0)

func workloadOf(job *Job) *kueue.Workload {
	w := &kueue.Workload{ObjectMeta: metav1.ObjectMeta{
		Namespace: job.GetNamespace(), Name: workload.Name(job.GroupVersionKind().GroupKind(), job.GetName()), Finalizers: []string{kueue.InUseFinalizer},
	}}
	job.Own(w)
	workload.Describe(w, job, must(job.PodSets()))
	return w
}

// move makes a function that changes a copy.
func move(change func(*kueue.Workload)) func(*kueue.Workload) *kueue.Workload {
	return func(w *kueue.Workload) *kueue.Workload {
		w = w.DeepCopy()
		change(w)
		return w
	}
}

var (
	admitted = move(func(w *kueue.Workload) {
		w.Status.Admission = &kueue.Admission{ClusterQueue: "cq"}
		for _, set := range w.Spec.PodSets {
			w.Status.Admission.PodSetAssignments = append(w.Status.Admission.PodSetAssignments, kueue.PodSetAssignment{Name: set.Name})
		}
		workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "", now)
		workload.Set(w, kueue.Admitted, true, kueue.Admitted, "", now)
	})
	checking    = move(func(w *kueue.Workload) { workload.Set(w, kueue.Admitted, false, "NoChecks", "", now) })
	evicted     = move(func(w *kueue.Workload) { workload.Evict(w, kueue.ReasonPreempted, "Make room", now) })
	released    = move(func(w *kueue.Workload) { workload.Release(w, now) })
	finished    = move(func(w *kueue.Workload) { workload.Finish(w, kueue.ReasonFailedToStart, "", now) })
	deleted     = move(func(w *kueue.Workload) { w.DeletionTimestamp = &metav1.Time{Time: now} })
	finalized   = move(func(w *kueue.Workload) { w.Finalizers = nil })
	orphaned    = move(func(w *kueue.Workload) { w.OwnerReferences = nil })
	strangers   = move(func(w *kueue.Workload) { w.OwnerReferences, w.Labels, w.Annotations = nil, nil, nil })
	reclaiming  = move(func(w *kueue.Workload) { w.Status.ReclaimablePods = []kueue.ReclaimablePod{{Name: "main", Count: 3}} })
	halved      = move(func(w *kueue.Workload) { w.Status.Admission.PodSetAssignments[0].Count = new(int32(2)) })
	otherFlavor = move(func(w *kueue.Workload) {
		w.Status.Admission.PodSetAssignments[0].Flavors = map[corev1.ResourceName]string{"cpu": "other"}
	})
)

func started(job *Job, w *kueue.Workload) *Job {
	job = job.clone()
	must(0, job.Start(w, update(w.Spec.PodSets[0].Name)))
	return job
}

func TestNext(t *testing.T) {
	const (
		on, gone, unbound = queueing.Running, queueing.Gone, queueing.Unbound

		began    = `status: {startTime: "2020-01-01T00:00:00Z"}`
		active   = `status: {active: 1}`
		complete = `status: {conditions: [{type: Complete, status: "True"}]}`
		failed   = `status: {conditions: [{type: Failed, status: "True"}]}`
		raised   = `spec: {parallelism: 5}`
		going    = `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}`
		left     = `metadata: {labels: null, annotations: null}`
		another  = `metadata: {uid: u2}`
	)
	waiting := parse(batch)
	pending := workloadOf(waiting)
	w := admitted(pending)
	running := started(waiting, w)
	stopping := patched(running, `spec: {suspend: true}`)
	elastic := parse(batch, partial, `spec: {parallelism: 6}`)
	half := halved(admitted(workloadOf(elastic)))
	trainingW := admitted(workloadOf(parse(tf)))
	trainingRun := patched(started(parse(tf), trainingW), `status: {replicaStatuses: {Worker: {active: 2}}}`)
	unreadable := parse(tf, `spec: {tfReplicaSpecs: {Worker: {template: {spec: {containers: 1}}}}}`)

	for name, c := range map[string]struct {
		job      *Job
		w        *kueue.Workload
		presence queueing.Presence
		want     Action
	}{
		"nothing":                      {nil, nil, unbound, Rest},
		"not queued":                   {patched(waiting, left), nil, on, Rest},
		"new":                          {waiting, nil, on, Create},
		"waits":                        {waiting, pending, gone, Rest},
		"waits for checks":             {waiting, checking(w), gone, Rest},
		"its Workload's name is taken": {waiting, strangers(w), gone, Complain},
		"a stranger's Workload":        {nil, strangers(w), gone, Rest},
		"unreadable":                   {unreadable, nil, gone, Complain},
		"made unreadable":              {unreadable, trainingW, gone, Delete},

		"edited":                        {patched(waiting, raised), pending, gone, Update},
		"moved to another queue":        {patched(waiting, `metadata: {labels: {kueue.x-k8s.io/queue-name: r}}`), pending, gone, Update},
		"given a time limit":            {patched(waiting, `metadata: {labels: {kueue.x-k8s.io/max-exec-time-seconds: "5"}}`), pending, gone, Update},
		"given a parameter":             {patched(waiting, `metadata: {annotations: {provreq.kueue.x-k8s.io/p: v}}`), pending, gone, Update},
		"edited, with reclaimable pods": {patched(waiting, raised), reclaiming(pending), gone, Reclaim},
		"edited while it holds quota":   {patched(waiting, raised), w, gone, Delete},

		"admitted":                          {waiting, w, gone, Start},
		"admitted, with no binding":         {waiting, w, unbound, Start},
		"admitted while earlier copies run": {waiting, w, on, AwaitStop},
		"a start time has come back":        {patched(waiting, began), w, gone, Reset},
		"needs what it gave back":           {waiting, reclaiming(w), gone, Delete},
		"failed to start":                   {waiting, finished(w), gone, Finalize},
		"failed to start, and stays so":     {waiting, finalized(finished(w)), gone, Rest},
		"failed to start, and mended":       {patched(waiting, raised), finalized(finished(w)), gone, Delete},

		"runs":                            {running, w, on, Rest},
		"runs in part":                    {started(elastic, half), half, on, Rest},
		"needs fewer pods":                {patched(running, `status: {succeeded: 5}`), w, on, Reclaim},
		"does not take pods back":         {running, reclaiming(w), on, Rest},
		"its pods are relabelled":         {patched(trainingRun, `spec: {tfReplicaSpecs: {Worker: {template: {metadata: {labels: {v: "2"}}}}}}`), trainingW, on, Rest},
		"evicted":                         {running, evicted(w), on, Stop},
		"admission cleared":               {running, released(w), on, Stop},
		"another reservation":             {running, otherFlavor(w), on, Stop},
		"Workload being deleted":          {running, deleted(w), on, Stop},
		"Workload gone":                   {running, nil, on, Stop},
		"parallelism raised":              {patched(running, raised), w, on, Stop},
		"a lowered parallelism is raised": {patched(started(elastic, half), `spec: {parallelism: 7}`), half, on, Stop},
		"resumed, but not by the queue":   {patched(waiting, `spec: {suspend: false}`), w, on, Stop},

		"stopping":                       {stopping, evicted(w), on, AwaitStop},
		"stopping, by its own status":    {patched(stopping, active), evicted(w), unbound, AwaitStop},
		"its pods are terminating":       {patched(stopping, `status: {terminating: 1}`), evicted(w), unbound, AwaitStop},
		"a training job is stopping":     {patched(trainingRun, `spec: {runPolicy: {suspend: true}}`), evicted(trainingW), unbound, AwaitStop},
		"its member is lost":             {patched(stopping, active), evicted(w), gone, Reset},
		"stopped":                        {patched(stopping, began), evicted(w), gone, Reset},
		"stopped and reset":              {stopping, evicted(w), gone, Restore},
		"stopped, with no Workload":      {stopping, nil, gone, Restore},
		"restored":                       {waiting, evicted(w), gone, Release},
		"restored, but in doubt":         {waiting, evicted(w), on, AwaitStop},
		"released":                       {waiting, released(evicted(w)), gone, Rest},
		"a deleted Workload keeps quota": {stopping, deleted(w), on, AwaitStop},
		"a deleted Workload goes":        {waiting, deleted(w), gone, Finalize},

		"complete":                             {patched(running, complete), w, gone, Finish},
		"complete as it was evicted":           {patched(stopping, complete), evicted(w), gone, Finish},
		"failed, and shares run":               {patched(running, failed), w, on, AwaitStop},
		"failed, and shares are evicted":       {patched(running, failed), evicted(w), on, Stop},
		"complete, and then evicted":           {patched(running, complete), evicted(w), on, AwaitStop},
		"failed everywhere, and evicted":       {patched(running, failed), evicted(w), gone, Finish},
		"a training job fails, and is evicted": {patched(trainingRun, failed), evicted(trainingW), on, AwaitStop},
		"failed, with final counts":            {patched(trainingRun, failed), trainingW, unbound, Finish},
		"finished":                             {patched(running, complete), finished(w), on, Finalize},
		"finalized":                            {patched(running, complete), finalized(finished(w)), on, Rest},
		"never gets another Workload":          {patched(running, complete), nil, on, Rest},

		"deleted":                         {nil, w, on, Delete},
		"deleted, and copies run":         {nil, deleted(w), on, AwaitStop},
		"deleted, and copies are gone":    {nil, deleted(w), unbound, Finalize},
		"deleted with no quota":           {nil, deleted(pending), on, Finalize},
		"orphaned":                        {nil, orphaned(w), on, Delete},
		"being orphaned":                  {patched(running, going), orphaned(w), on, Rest},
		"made again":                      {patched(waiting, another), orphaned(w), on, Delete},
		"made again, and old copies run":  {patched(waiting, another), deleted(w), on, AwaitStop},
		"being deleted while it waits":    {patched(waiting, going), w, gone, Delete},
		"being deleted, with no Workload": {patched(waiting, going), nil, gone, Rest},
		"left the queue":                  {patched(waiting, left), pending, on, Delete},
		"left the queue, and runs":        {patched(waiting, left), deleted(w), on, Finalize},
	} {
		if got := Next(c.job, c.w, c.presence); got.Action != c.want {
			t.Errorf("%s: got %s %q, want %s", name, got.Action, got.Message, c.want)
		}
	}
}

func TestStepsCarryTheirDetails(t *testing.T) {
	waiting := parse(batch)
	w := admitted(workloadOf(waiting))
	running := started(waiting, w)
	for _, c := range []struct {
		job  *Job
		w    *kueue.Workload
		want Step
	}{
		{running, evicted(w), Step{Action: Stop, Message: "Make room"}},
		{
			patched(running, `status: {conditions: [{type: Failed, status: "False"}, {type: Complete, status: "True", message: Done}]}`), w,
			Step{Action: Finish, Reason: kueue.ReasonSucceeded, Message: "Done"},
		},
		{
			patched(running, `status: {conditions: [{type: Failed, status: "True", message: Broke}]}`), w,
			Step{Action: Finish, Reason: kueue.ReasonFailed, Message: "Broke"},
		},
		{
			patched(waiting, `status: {succeeded: 4}`), evicted(w),
			Step{Action: Release, Reclaimable: []kueue.ReclaimablePod{{Name: "main", Count: 2}}},
		},
		{patched(waiting, `{spec: {completionMode: Indexed}, status: {succeeded: 5}}`), evicted(reclaiming(w)), Step{Action: Release}},
	} {
		if diff := cmp.Diff(c.want, Next(c.job, c.w, queueing.Gone)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOwnerOutlastsTheReference(t *testing.T) {
	for _, manifest := range []string{batch, tf, torch} {
		job := parse(manifest)
		for _, w := range []*kueue.Workload{workloadOf(job), orphaned(workloadOf(job))} {
			if key, uid := Owner(w); key != object.KeyOf(job.Unstructured) || uid != job.GetUID() {
				t.Errorf("%s: got %s, %s", w.Name, key, uid)
			}
		}
	}
}
