package binding

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

// Run is the recorded progress of one cluster's copy.
type Run = workv1alpha2.Run

// RunOn returns the binding's record for a cluster, or nil.
func RunOn(b *Binding, cluster string) *Run {
	if i := slices.IndexFunc(b.Spec.Runs, func(run Run) bool { return run.Cluster == cluster }); i >= 0 {
		return &b.Spec.Runs[i]
	}
	return nil
}

// Stopping reports whether a binding, which may be nil, is waiting for the final status of its copy on a cluster.
func Stopping(b *Binding, cluster string) bool {
	return b != nil && slices.ContainsFunc(b.Spec.Runs, func(run Run) bool { return run.Stopping && run.Cluster == cluster })
}

// FinishedRuns returns the runs that finished on clusters which the binding has left.
func FinishedRuns(b *Binding) []Run {
	if len(b.Spec.Runs) == 0 {
		return nil
	}
	active := ActiveClusters(b)
	return slices.DeleteFunc(slices.Clone(b.Spec.Runs), func(run Run) bool { return active.Has(run.Cluster) || !isResult(b, run) })
}

// isResult reports whether a finished run has to be kept. An ordinary share that succeeded is fully counted in spec.retired.
func isResult(b *Binding, run Run) bool {
	progress := interpreter.ProgressOf(Key(b).GroupKind(), run.Status)
	return progress.Finished && (run.Completions == nil || run.Indexed || progress.Aborted) && !FailsOver(b, run.Status)
}

// FailsOver reports whether a copy's status shows a failure that the policy retries on another cluster.
func FailsOver(b *Binding, status *runtime.RawExtension) bool {
	return b.Spec.Failover != nil && b.Spec.Failover.Application != nil && interpreter.MayFailOver(Key(b).GroupKind(), status)
}

// Started reports whether a cluster is on record as having had its copy.
func Started(b *Binding, cluster string) bool {
	return RunOn(b, cluster) != nil || slices.ContainsFunc(b.Status.AggregatedStatus, func(item workv1alpha2.AggregatedStatusItem) bool {
		return item.ClusterName == cluster && (item.Applied || item.Status != nil)
	})
}

// withReports adds to runs what only the binding's status records: which copies exist, and their progress.
func withReports(b *Binding, runs []Run) []Run {
	kind, active := Key(b).GroupKind(), ActiveClusters(b)
	for _, item := range b.Status.AggregatedStatus {
		if !interpreter.Ends(kind) || !active.Has(item.ClusterName) || item.Status == nil {
			continue
		}
		run := Run{Cluster: item.ClusterName}
		if interpreter.ProgressOf(kind, item.Status) != (interpreter.Progress{}) {
			run.Status, run.Health = item.Status.DeepCopy(), item.Health
		}
		runs = append(slices.DeleteFunc(runs, func(earlier Run) bool { return earlier.Cluster == run.Cluster }), run)
	}
	return runs
}

// RetiredCounts returns what a run adds to spec.retired.
func RetiredCounts(run Run) workv1alpha2.PodCounts {
	if run.Indexed && run.Pods.Succeeded < ptr.Deref(run.Completions, 0) {
		return workv1alpha2.PodCounts{Failed: run.Pods.Failed}
	}
	return run.Pods
}

// RecordRemovedCopies adds a run for each copy that before has and next does not: the result of a finished copy or, if awaited is
// set or it is purged directly, a note that its final status is outstanding. progress is what next was scheduled with.
func RecordRemovedCopies(next, before *Binding, content *Content, progress map[string]interpreter.Progress, items []workv1alpha2.AggregatedStatusItem, awaited bool) {
	active := ActiveClusters(next)
	next.Spec.Runs = slices.DeleteFunc(next.Spec.Runs, func(run Run) bool { return run.Stopping && active.Has(run.Cluster) })
	// A task turns direct only once there is a replacement, which is too late to record a run. That of an object without
	// pods, such as a route, never does.
	willPurge := policyPurgesDirectly(next) &&
		(deletion.StageOf(Key(next).GroupKind()).MayRunPods() || next.Spec.Replicas > 0 || len(next.Spec.Components) > 0)
	for _, target := range before.Spec.Clusters {
		if active.Has(target.Name) {
			continue
		}
		// A copy that goes before its replacement starts may be a job of a kind that is not known as one.
		direct := HasTask(next, target.Name, func(task workv1alpha2.GracefulEvictionTask) bool { return PurgesDirectly(task) || willPurge })
		known := progress[target.Name]
		run := Run{
			Cluster: target.Name, Completions: target.Completions, Stopping: (awaited || direct) && !known.Finished,
			Indexed: indexed(content),
			Pods:    workv1alpha2.PodCounts{Succeeded: known.Succeeded, Failed: known.Failed},
		}
		keepIndexes(next, run, known)
		for _, item := range items {
			if known.Finished && item.ClusterName == target.Name {
				run.Status, run.Health = item.Status.DeepCopy(), item.Health
			}
		}
		next.Spec.Runs = slices.DeleteFunc(next.Spec.Runs, func(earlier Run) bool { return earlier.Cluster == target.Name })
		if run.Stopping || isResult(next, run) {
			next.Spec.Runs = append(next.Spec.Runs, run)
		}
	}
}

func policyPurgesDirectly(b *Binding) bool {
	rules := b.Spec.Failover
	return rules != nil && rules.Cluster != nil && PurgesDirectly(workv1alpha2.GracefulEvictionTask{PurgeMode: rules.Cluster.PurgeMode})
}

// LastStatus is what is known of a copy that is stopping.
type LastStatus struct {
	// Report is the member's latest report, if any.
	Report workv1alpha1.ManifestStatus
	// Final is set if no further report will follow.
	Final bool
}

// CountRuns adds the progress that stopping copies have made since the binding left their clusters. It drops the runs
// that are no longer needed.
func CountRuns(b *Binding, last func(cluster string) LastStatus) {
	var kept []Run
	active, reported := ActiveClusters(b), ReportedClusters(b)
	for _, run := range b.Spec.Runs {
		if run.Stopping && !active.Has(run.Cluster) {
			countRun(b, &run, last(run.Cluster))
		}
		if active.Has(run.Cluster) && !reported.Has(run.Cluster) || !active.Has(run.Cluster) && (run.Stopping || isResult(b, run)) {
			kept = append(kept, run)
		}
	}
	b.Spec.Runs = kept
}

func countRun(b *Binding, run *Run, last LastStatus) {
	progress, before := interpreter.ProgressOf(Key(b).GroupKind(), last.Report.Status), RetiredCounts(*run)
	run.Pods = workv1alpha2.PodCounts{Succeeded: max(run.Pods.Succeeded, progress.Succeeded), Failed: max(run.Pods.Failed, progress.Failed)}
	if after := RetiredCounts(*run); after != before {
		total := ptr.Deref(b.Spec.Retired, workv1alpha2.PodCounts{})
		total.Succeeded, total.Failed = total.Succeeded+after.Succeeded-before.Succeeded, total.Failed+after.Failed-before.Failed
		b.Spec.Retired = &total
	}
	keepIndexes(b, *run, progress)
	if progress.Finished {
		run.Status, run.Health = last.Report.Status.DeepCopy(), last.Report.Health
	}
	run.Stopping = !progress.Finished && !last.Final
}

// keepIndexes records the indexes that an Indexed Job's copy has completed. They include those that it started with,
// unless it was stopped before it got them.
func keepIndexes(b *Binding, run Run, progress interpreter.Progress) {
	total := ptr.Deref(b.Spec.Retired, workv1alpha2.PodCounts{})
	if run.Completions == nil || progress.Finished {
		return
	}
	_, had := interpreter.IndexesBelow(total.CompletedIndexes, *run.Completions)
	if indexes, has := interpreter.IndexesBelow(progress.CompletedIndexes, *run.Completions); has > had {
		total.CompletedIndexes = indexes
		b.Spec.Retired = &total
	}
}

// AwaitLastStatus removes from next the clusters that before does not have, while a member has yet to report its copy's final
// status. It returns that member. One that is merely not ready is waited for, since its copy may be running or have finished. A
// lost one is not, unless the job must never run twice. A copy that is replaced without a final status is not counted further.
func AwaitLastStatus(next, before *Binding, clusters map[string]*clusterv1alpha1.Cluster, lost func(*clusterv1alpha1.Cluster) bool) (awaited string) {
	isNew := func(target workv1alpha2.TargetCluster) bool { return !HasCluster(before, target.Name) }
	if !slices.ContainsFunc(next.Spec.Clusters, isNew) {
		return ""
	}
	// With a finished run on record, a binding that is left with no cluster would look finished.
	canWait := len(FinishedRuns(next)) == 0
	for _, run := range next.Spec.Runs {
		var eviction workv1alpha2.GracefulEvictionTask
		for _, task := range next.Spec.GracefulEvictionTasks {
			if task.FromCluster == run.Cluster {
				eviction = task
			}
		}
		// The policy counts too, because the task is removed if the eviction is cancelled while the copy is stopping.
		cluster, direct := clusters[run.Cluster], PurgesDirectly(eviction) || policyPurgesDirectly(next)
		givenUp := cluster == nil || !direct && (lost(cluster) || cluster.DeletionTimestamp != nil && !cluster.IsReady())
		if !run.Stopping || !canWait || ptr.Deref(eviction.SuppressDeletion, false) || givenUp {
			continue
		}
		awaited = run.Cluster
		if WantedClusters(before).Difference(ActiveClusters(before)).Has(run.Cluster) {
			// The eviction is stored and a replacement is possible. A job gains nothing by running alongside its replacement.
			next.Spec.GracefulEvictionTasks = slices.DeleteFunc(next.Spec.GracefulEvictionTasks, func(task workv1alpha2.GracefulEvictionTask) bool {
				return task.FromCluster == run.Cluster && !PurgesDirectly(task)
			})
		}
	}
	if awaited == "" {
		next.Spec.Runs = slices.DeleteFunc(next.Spec.Runs, func(run Run) bool { return run.Stopping })
	} else if next.Spec.Clusters = slices.DeleteFunc(slices.Clone(next.Spec.Clusters), isNew); len(next.Spec.Clusters) == 0 {
		next.Spec.Clusters = nil
	}
	return awaited
}

// AwaitingMessage says why a job is not placed while AwaitLastStatus waits for a cluster, and how to end the wait.
func AwaitingMessage(cluster string) string {
	return "waiting for " + cluster + " to stop its copy and say how far it got, so that no finished work runs again; " +
		"if that member is down for good, unjoin it or, unless the purge mode is Directly, taint it NoExecute"
}
