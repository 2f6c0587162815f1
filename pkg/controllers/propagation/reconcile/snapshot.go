package reconcile

import (
	"time"

	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// Objects are what the API server stores for one key. Any may be nil. They are shared and must not be changed.
type Objects struct {
	// Template is the version that the first phase has chosen.
	Template   *unstructured.Unstructured
	Binding    *binding.Binding
	Withdrawal *flotillav1alpha1.Withdrawal
	// Quota is the one whose assignments are copies of this object.
	Quota *quota.Quota
}

// Memory is what a reconcile leaves for the next one and for the status reconciler. A restart loses it.
type Memory struct {
	// Binding is the one that the Works were rendered from. Decision is nil if that reconcile did not schedule it.
	Binding  *binding.Binding
	Decision *placement.Decision
	// Released is the template's generation if it has lost its policy and is otherwise as the binding accepted it.
	Released int64
	// Unhealthy holds since when copies have been unhealthy, and Obstacle why an eviction that is due cannot begin.
	Unhealthy failover.UnhealthySince
	Obstacle  string
	// Overrides is a hash of what the Events about overrides last said.
	Overrides uint64

	// conflict is the disagreement among the object's parents that an Event last told of.
	conflict string
	scaled   *scaled
}

// Snapshot is all that is known of one object at one moment.
type Snapshot struct {
	Objects

	Key    object.Key
	Found  templates.Lookup
	Memory Memory
	// Works are those of the previous reconcile, with the members' reports.
	Works    []*workv1alpha1.Work
	Clusters *index.Clusters
	// Now is the time of every decision. Started is when the hub began to reconcile.
	Now, Started time.Time

	// Queued is set if the hub's queue decides when the template runs.
	Queued bool
	Queue  queuegate.Snapshot
	// Terminating is set if the object's namespace is being deleted.
	Terminating bool
	// Hold is what a hub that was restored from a backup must not yet do.
	Hold restore.Hold
	// Guess is the claim that admission has put on the object, if it is new.
	Guess match.Claim
	// Leftovers are the copies with no Work that can be decided on, by cluster.
	Leftovers map[string]index.Leftover
	// Simulated is set in a plan, in which no time passes and no report is awaited.
	Simulated bool

	byCluster map[string]*workv1alpha1.Work
}

// Reports returns what is known of the copies of a binding, which may be nil.
func (s *Snapshot) Reports(b *binding.Binding) aggregate.Reports {
	if s.byCluster == nil {
		s.byCluster = make(map[string]*workv1alpha1.Work, len(s.Works))
		for _, work := range s.Works {
			s.byCluster[workstore.ClusterOf(work)] = work
		}
	}
	return aggregate.Reports{Binding: b, Clusters: s.Clusters.ByName, Works: s.byCluster}
}

// Progress returns how far each copy has run, without gathering the reports of a kind that has no end.
func (s *Snapshot) Progress(b *binding.Binding) map[string]interpreter.Progress {
	if !interpreter.Ends(s.Key.GroupKind()) || interpreter.LongRunning(s.Found.Newest) {
		return nil
	}
	return s.Reports(b).Progress()
}

// Entries returns those of the Withdrawal, if there is one.
func (o *Objects) Entries() []withdrawal.Entry {
	if o.Withdrawal == nil {
		return nil
	}
	return o.Withdrawal.Spec.Entries
}

// LastPlacement returns the Withdrawal's record of a deleted binding, or nil.
func (o *Objects) LastPlacement() *flotillav1alpha1.LastPlacement {
	if o.Withdrawal == nil {
		return nil
	}
	return o.Withdrawal.Spec.LastPlacement
}

// HasBinding reports whether the binding refers to this template's UID, and not to an earlier object of its name.
func (o *Objects) HasBinding() bool {
	return o.Binding != nil && o.isTemplate(o.Binding.Spec.Resource.UID)
}

func (o *Objects) isTemplate(uid types.UID) bool {
	return o.Template != nil && o.Template.GetUID() == uid
}

// live reports whether the template exists and is not being deleted.
func (o *Objects) live() bool { return o.Template != nil && o.Template.GetDeletionTimestamp() == nil }

// Ledgers are what the reconciles of all objects share. They are safe for concurrent use.
type Ledgers struct {
	// A reconcile only reads these.
	Templates   templates.Reader
	Bindings    *assumecache.Cache[*binding.Binding]
	Withdrawals *assumecache.Cache[*flotillav1alpha1.Withdrawal]
	// Quotas are under the key of their copies, PriorityClasses under a name, and Definitions under a group and kind.
	Quotas          *assumecache.Cache[*quota.Quota]
	PriorityClasses *assumecache.Cache[*schedulingv1.PriorityClass]
	Definitions     *assumecache.Cache[*apiextensionsv1.CustomResourceDefinition]
	Policies        *match.Index
	Overrides       *override.Index
	Kinds           *customkind.Registry
	Dependencies    *dependency.Index
	Workloads       *failover.WorkloadIndex
	Autoscalers     *index.Autoscalers
	// Orphaning holds the UIDs of templates that were seen being deleted without their dependents.
	Orphaning *cache.Expiring

	// A reconcile reserves in these, before it writes. One that is added here belongs in dryRun too.
	Scheduler *index.Scheduler
	Usage     *quota.Ledger
	Evictions *failover.EvictionLimiter
}

// dryRun returns Ledgers in which a reconcile in a namespace reserves nothing.
func (l Ledgers) dryRun(namespace string) *Ledgers {
	l.Scheduler, l.Usage, l.Evictions = l.Scheduler.DryRun(), l.Usage.Fork(namespace), failover.NewEvictionLimiter(l.Evictions.Rate)
	return &l
}

// KindOf returns the kind that a reference names.
func KindOf(ref workv1alpha2.ObjectReference) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
}
