package propagation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

const (
	// linger outlasts the edits of several policies by one command.
	linger = 2 * time.Second
	// stalePeriod is how long after a start a cluster's stored readiness may be wrong.
	stalePeriod = 30 * time.Second
)

// situation returns what is known of the copies that b wants, and of those on earlier targets.
func (p *pass) situation(b *binding.Binding, now time.Time, earlier ...workv1alpha2.TargetCluster) failover.Input {
	all := *b
	all.Spec.Clusters = slices.Concat(b.Spec.Clusters, earlier)
	s := failover.Input{
		Clusters:   p.view.byName,
		Copies:     p.reports(p.key, &all, p.view).FailoverCopies(),
		Removing:   withdrawal.PendingClusters(p.entries(), b.Spec.Resource.UID),
		Job:        p.content.HasReplicas() && p.content.Workload.Job != nil || p.content.Colocated() || p.content.RunsToCompletion() || p.verdict.State != queuegate.Unqueued,
		Autoscaled: memberhpa.MembersDecide(p.template, b),
		Need: func(cluster *clusterv1alpha1.Cluster) failover.Need {
			return p.evictions.workloads.Need(b, cluster, now)
		},
		Now: now,
	}
	if p.template != nil && p.key.GroupKind() == (schema.GroupKind{Kind: "Pod"}) {
		restart, _, _ := unstructured.NestedString(p.template.Object, "spec", "restartPolicy")
		s.RunsToCompletion = restart != string(corev1.RestartPolicyAlways)
	}
	if !p.shadow {
		s.Linger = linger
	}
	return s
}

// unreported returns the clusters that have yet to say whether their copy has finished, as after a restart, and that
// can. Their first report brings a pass.
func (p *pass) unreported(b *binding.Binding, now time.Time) sets.Set[string] {
	if p.shadow || !interpreter.Ends(p.key.GroupKind()) {
		return nil
	}
	silent, reports, fresh := sets.New[string](), p.reports(p.key, b, p.view), p.evictions.started().Add(stalePeriod)
	for _, target := range b.Spec.Clusters {
		switch cluster := p.view.byName[target.Name]; {
		case cluster == nil || hasReport(reports.Works[target.Name]):
		case cluster.IsReady():
			silent.Insert(target.Name)
		case now.Before(fresh):
			silent.Insert(target.Name)
			p.wakeAt(fresh)
		}
	}
	return silent
}

func hasReport(work *workv1alpha1.Work) bool { return work != nil && len(work.Status.Conditions) > 0 }
