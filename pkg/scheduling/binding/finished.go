package binding

import (
	"slices"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// RunsToCompletion reports whether the object is known in advance to finish. c may be nil.
func (c *Content) RunsToCompletion() bool {
	return c != nil && c.Manifest != nil && (interpreter.IsJob(c.Manifest.GroupVersionKind().GroupKind()) || interpreter.Expires(c.Manifest))
}

// Retriable reports whether the object is a Pod that its policy can retry on another cluster. c may be nil.
func (c *Content) Retriable() bool {
	return c != nil && c.Template != nil && interpreter.Retriable(c.Template)
}

// allFinished reports whether the copies have run to completion, which the template may not show yet, or ever.
func allFinished(b *Binding, content *Content, in ScheduleInput) bool {
	if content.Retriable() {
		return false
	}
	results := FinishedRuns(b)
	if shareFailed(b, content, in) || slices.ContainsFunc(results, func(run Run) bool { return run.Indexed && run.Completions != nil }) {
		return true
	}
	for _, target := range b.Spec.Clusters {
		// One share may have finished while other completions still wait for a cluster.
		if !in.Progress[target.Name].Finished || target.Completions != nil && !indexed(content) {
			return false
		}
	}
	certain := in.SingleCluster || content.RunsToCompletion() || interpreter.EndIsCertain(Key(b).GroupKind())
	return len(b.Spec.Clusters)+len(results) > 0 && (certain || !wouldAddCopy(b, content, in))
}

func indexed(content *Content) bool {
	return content.HasReplicas() && content.Workload.Job != nil && content.Workload.Job.Indexed
}

func workQueue(content *Content) bool {
	return content.HasReplicas() && content.Workload.Job != nil && content.Workload.Job.Completions == nil
}

// wouldAddCopy reports whether a new cluster would get an additional copy instead of replacing a finished one. An
// object that only looks finished may be a service that every cluster needs.
func wouldAddCopy(b *Binding, content *Content, in ScheduleInput) bool {
	rules := b.Spec.Placement
	if rules == nil || len(rules.SpreadConstraints)+len(rules.ClusterAffinities) > 0 || content.HasReplicas() && Divided(b) {
		return false
	}
	active := ActiveClusters(b)
	return slices.ContainsFunc(in.Clusters, func(cluster *clusterv1alpha1.Cluster) bool {
		return active.Has(cluster.Name) && placement.Selects(rules.ClusterAffinity, cluster)
	})
}

// shareFailed reports whether a divided Job has failed on any cluster, which fails all of it.
func shareFailed(b *Binding, content *Content, in ScheduleInput) bool {
	// A Job that started as Duplicated stays so, whatever its policy says now.
	share := func(completions *int32) bool { return completions != nil || Divided(b) && workQueue(content) }
	return slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return in.Progress[target.Name].Aborted && share(target.Completions)
	}) || slices.ContainsFunc(FinishedRuns(b), func(run Run) bool {
		return interpreter.ProgressOf(Key(b).GroupKind(), run.Status).Aborted && share(run.Completions)
	})
}

// stopShares takes the parallelism from the unfinished shares of a Job that has failed. Their members then delete the
// running pods and keep the others, as for a Job that fails in one cluster.
func stopShares(b *Binding, in ScheduleInput) {
	for i, target := range b.Spec.Clusters {
		if !in.Progress[target.Name].Finished {
			b.Spec.Clusters[i].Replicas = 0
		}
	}
}

// excludeFinished extends a filter, which may be nil, to reject the clusters on which the object has already finished.
func excludeFinished(b *Binding, filter func(*clusterv1alpha1.Cluster) placement.Rejection) func(*clusterv1alpha1.Cluster) placement.Rejection {
	results := FinishedRuns(b)
	if len(results) == 0 {
		return filter
	}
	return func(cluster *clusterv1alpha1.Cluster) placement.Rejection {
		switch {
		case slices.ContainsFunc(results, func(run Run) bool { return run.Cluster == cluster.Name }):
			return placement.Rejection{Rule: placement.RuleJob, Message: "has already run it to its end"}
		case filter == nil:
			return placement.Rejection{}
		}
		return filter(cluster)
	}
}
