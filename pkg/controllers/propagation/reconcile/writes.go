package reconcile

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// Hub is all that a reconcile asks of the API server.
type Hub interface {
	// Apply makes a write, on the condition that its object is still as in stored, and then updates stored.
	Apply(key object.Key, write Write, stored *Objects) error

	// Separate watches can be behind each other. So these confirm what the caches show, before a step that cannot be undone.
	TemplateExists(key object.Key, uid types.UID) (bool, error)
	PolicyExists(claim match.Claim) (bool, error)
	DefinitionDeleted(name string) (bool, error)
	NamespaceTerminating(name string) (bool, error)
	WorkloadChanged(cached *kueue.Workload) (bool, error)

	HasRevisions(key object.Key) bool
	Revision(key object.Key, id revisions.ID) (*rollout.Snapshot, error)
}

// Write is one change to what the API server stores. Each kind of Write has to say what it would do, so that a plan
// cannot leave one out.
type Write interface {
	dryRun(hub *DryRun, stored *Objects)
}

// The writes of a reconcile.
type (
	// PatchTemplate changes the template's metadata.
	PatchTemplate templates.MetadataPatch
	// ScaleTemplate sets the template's spec.replicas.
	ScaleTemplate struct{ Replicas int32 }
	// SaveBinding creates or updates the binding. The Hub may change Binding, and keeps it.
	SaveBinding struct{ Binding *binding.Binding }
	// ReleaseBinding removes the binding's finalizer, which ends one that is being deleted.
	ReleaseBinding struct{}
	// DeleteBinding deletes the binding.
	DeleteBinding struct{}
	// SaveWithdrawal creates or updates the Withdrawal. The Hub may change Withdrawal, and keeps it.
	SaveWithdrawal struct{ Withdrawal *flotillav1alpha1.Withdrawal }
	// DeleteWithdrawal deletes the Withdrawal.
	DeleteWithdrawal struct{}
	// SaveQuotaStatus updates the quota's status. The Hub may change Quota, and keeps it.
	SaveQuotaStatus struct{ Quota *quota.Quota }
	// ReleaseQuota removes the finalizer of a quota that is being deleted.
	ReleaseQuota struct{}
	// SaveRevision stores the content of a revision, unless it is stored.
	SaveRevision struct {
		ID      revisions.ID
		Content *rollout.Snapshot
	}
	// PruneRevisions deletes the object's revisions but for those in Keep. Those that are set to true are in use.
	PruneRevisions struct{ Keep map[revisions.ID]bool }
	// ListRetained notes on a Cluster that is being unjoined why the object's copy stays there.
	ListRetained struct {
		Entry  withdrawal.Entry
		Reason string
	}
)

// DryRun is a Hub that sends nothing, and takes the caches to be current. It is for one goroutine.
type DryRun struct {
	// Stored reads the revisions that the API server has.
	Stored func(object.Key, revisions.ID) (*rollout.Snapshot, error)

	writes    uint64
	revisions map[revisions.ID]*rollout.Snapshot
}

// NextVersion returns a resource version that is later than any of etcd's.
func (d *DryRun) NextVersion() string {
	d.writes++
	return strconv.FormatUint(1<<62+d.writes, 10)
}

// Apply implements Hub.
func (d *DryRun) Apply(_ object.Key, write Write, stored *Objects) error {
	if save, is := write.(SaveRevision); is && d.revisions[save.ID] == nil {
		// It is the one write whose failure can be foreseen.
		if _, err := revisions.Pack(save.Content); err != nil {
			return err
		}
	}
	write.dryRun(d, stored)
	return nil
}

// TemplateExists implements Hub. It is asked only about a template that the cache does not have.
func (*DryRun) TemplateExists(object.Key, types.UID) (bool, error) { return false, nil }

// PolicyExists implements Hub. It is asked only about a policy that the cache does not have.
func (*DryRun) PolicyExists(match.Claim) (bool, error) { return false, nil }

// DefinitionDeleted implements Hub.
func (*DryRun) DefinitionDeleted(string) (bool, error) { return false, nil }

// NamespaceTerminating implements Hub.
func (*DryRun) NamespaceTerminating(string) (bool, error) { return false, nil }

// WorkloadChanged implements Hub.
func (*DryRun) WorkloadChanged(*kueue.Workload) (bool, error) { return false, nil }

// HasRevisions implements Hub.
func (d *DryRun) HasRevisions(object.Key) bool { return len(d.revisions) > 0 }

// Revision implements Hub.
func (d *DryRun) Revision(key object.Key, id revisions.ID) (*rollout.Snapshot, error) {
	if saved := d.revisions[id]; saved != nil {
		return saved, nil
	}
	return d.Stored(key, id)
}

// save gives an object what the API server assigns when it is created, or its spec is updated.
func (d *DryRun) save(obj metav1.Object) {
	if obj.GetUID() == "" {
		obj.SetUID(uuid.NewUUID())
		obj.SetCreationTimestamp(metav1.Now())
	}
	obj.SetResourceVersion(d.NextVersion())
	obj.SetGeneration(obj.GetGeneration() + 1)
}

// nextTemplate replaces the template by its next version, for the caller to change.
func (d *DryRun) nextTemplate(stored *Objects) *unstructured.Unstructured {
	stored.Template = stored.Template.DeepCopy()
	stored.Template.SetResourceVersion(d.NextVersion())
	return stored.Template
}

func (w PatchTemplate) dryRun(hub *DryRun, stored *Objects) {
	templates.MetadataPatch(w).ApplyTo(hub.nextTemplate(stored))
}

func (w ScaleTemplate) dryRun(hub *DryRun, stored *Objects) {
	// A kind that members scale has a spec.
	_ = unstructured.SetNestedField(hub.nextTemplate(stored).Object, int64(w.Replicas), "spec", "replicas")
}

func (w SaveBinding) dryRun(hub *DryRun, stored *Objects) {
	hub.save(w.Binding)
	stored.Binding = w.Binding
}

func (ReleaseBinding) dryRun(hub *DryRun, stored *Objects) {
	released := stored.Binding.DeepCopy()
	released.ResourceVersion = hub.NextVersion()
	controllerutil.RemoveFinalizer(released, binding.ScopeOf(released).Finalizer)
	if stored.Binding = released; released.DeletionTimestamp != nil {
		stored.Binding = nil
	}
}

func (DeleteBinding) dryRun(_ *DryRun, stored *Objects) { stored.Binding = nil }

func (w SaveWithdrawal) dryRun(hub *DryRun, stored *Objects) {
	hub.save(w.Withdrawal)
	stored.Withdrawal = w.Withdrawal
}

func (DeleteWithdrawal) dryRun(_ *DryRun, stored *Objects) { stored.Withdrawal = nil }

func (w SaveQuotaStatus) dryRun(hub *DryRun, stored *Objects) {
	w.Quota.ResourceVersion, stored.Quota = hub.NextVersion(), w.Quota
}

func (ReleaseQuota) dryRun(_ *DryRun, stored *Objects) { stored.Quota = nil }

func (w SaveRevision) dryRun(hub *DryRun, _ *Objects) {
	if hub.revisions == nil {
		hub.revisions = map[revisions.ID]*rollout.Snapshot{}
	}
	hub.revisions[w.ID] = w.Content
}

// No reconcile reads what these two change.
func (PruneRevisions) dryRun(*DryRun, *Objects) {}
func (ListRetained) dryRun(*DryRun, *Objects)   {}
