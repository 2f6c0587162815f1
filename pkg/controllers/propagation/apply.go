package propagation

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/store"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// maxListed keeps the list of retained copies on a Cluster well within the limit on annotations.
const maxListed = 64 << 10

// apiServer is the reconcile.Hub of one reconcile. It makes all of its requests.
type apiServer struct {
	ctx       context.Context
	client    client.Client
	templates *templates.Watcher
	revisions *revisions.Store
	store     *store.Store
}

func (a *apiServer) Apply(key object.Key, write reconcile.Write, stored *reconcile.Objects) error {
	next := *stored
	if err := a.send(key, write, &next); err != nil {
		return err
	}
	a.store.Assume(key, *stored, next)
	*stored = next
	return nil
}

// send makes a write's request, and changes o to what is stored if that succeeds.
func (a *apiServer) send(key object.Key, write reconcile.Write, o *reconcile.Objects) (err error) {
	switch w := write.(type) {
	case reconcile.PatchTemplate:
		o.Template, err = a.templates.PatchMetadata(a.ctx, o.Template, templates.MetadataPatch(w))
	case reconcile.ScaleTemplate:
		o.Template, err = a.templates.SetReplicas(a.ctx, o.Template, w.Replicas)
	case reconcile.SaveBinding:
		if o.Binding = w.Binding; w.Binding.UID == "" {
			return a.createBinding(key, w.Binding)
		}
		err = a.client.Update(a.ctx, binding.AsObject(w.Binding))
	case reconcile.ReleaseBinding:
		o.Binding = o.Binding.DeepCopy()
		controllerutil.RemoveFinalizer(o.Binding, binding.ScopeOf(o.Binding).Finalizer)
		if err = a.client.Update(a.ctx, binding.AsObject(o.Binding)); apierrors.IsNotFound(err) || o.Binding.DeletionTimestamp != nil {
			o.Binding = nil
		}
		err = client.IgnoreNotFound(err)
	case reconcile.DeleteBinding:
		err = client.IgnoreNotFound(a.client.Delete(a.ctx, binding.AsObject(o.Binding.DeepCopy()), client.Preconditions{UID: &o.Binding.UID}))
		o.Binding = nil
	case reconcile.SaveWithdrawal:
		if o.Withdrawal = w.Withdrawal; w.Withdrawal.UID == "" {
			return a.client.Create(a.ctx, w.Withdrawal)
		}
		err = a.client.Update(a.ctx, w.Withdrawal)
	case reconcile.DeleteWithdrawal:
		err = client.IgnoreNotFound(a.client.Delete(a.ctx, o.Withdrawal.DeepCopy(), client.Preconditions{ResourceVersion: &o.Withdrawal.ResourceVersion}))
		o.Withdrawal = nil
	case reconcile.SaveQuotaStatus:
		o.Quota, err = w.Quota, a.client.Status().Update(a.ctx, w.Quota)
	case reconcile.ReleaseQuota:
		released := o.Quota.DeepCopy()
		controllerutil.RemoveFinalizer(released, flotillav1alpha1.QuotaFinalizer)
		err = client.IgnoreNotFound(a.client.Patch(a.ctx, released, client.MergeFromWithOptions(o.Quota, client.MergeFromWithOptimisticLock{})))
		o.Quota = nil
	case reconcile.SaveRevision:
		err = a.revisions.Put(a.ctx, key, w.ID, w.Content)
	case reconcile.PruneRevisions:
		err = a.revisions.Prune(a.ctx, key, w.Keep)
	case reconcile.ListRetained:
		err = client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error { return a.listRetained(key, w) }))
	default:
		err = fmt.Errorf("there is no request for a %T", write)
	}
	return err
}

// createBinding stores a new binding under Karmada's name for it, unless another object's binding has that name.
func (a *apiServer) createBinding(key object.Key, next *binding.Binding) error {
	err := a.client.Create(a.ctx, binding.AsObject(next))
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	holder := &binding.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: next.Namespace}}
	if err := a.client.Get(a.ctx, client.ObjectKeyFromObject(next), binding.AsObject(holder)); err != nil {
		return err
	}
	if binding.Key(holder) == key {
		if !store.Released(holder) {
			a.store.Bindings.Put(key, holder)
		}
		return err
	}
	next.Name = key.UniqueName()
	return a.client.Create(a.ctx, binding.AsObject(next))
}

func (a *apiServer) listRetained(key object.Key, w reconcile.ListRetained) error {
	var cluster clusterv1alpha1.Cluster
	if err := a.client.Get(a.ctx, client.ObjectKey{Name: w.Entry.Cluster}, &cluster); err != nil {
		return err
	}
	listed, line := cluster.Annotations[flotillav1alpha1.RetainedAnnotation], fmt.Sprintf("%s: %s\n", key, strings.ReplaceAll(w.Reason, "\n", " "))
	if len(listed) > maxListed {
		line = "and more, which have the annotation " + flotillav1alpha1.RetainedAnnotation + " on the member\n"
	}
	if cluster.UID != w.Entry.ClusterUID || strings.Contains(listed, line) {
		return nil
	}
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, flotillav1alpha1.RetainedAnnotation, listed+line)
	return a.client.Update(a.ctx, &cluster)
}

func (a *apiServer) TemplateExists(key object.Key, uid types.UID) (bool, error) {
	return a.templates.Exists(a.ctx, key, uid)
}

func (a *apiServer) PolicyExists(claim match.Claim) (bool, error) {
	policy := &match.Policy{}
	var kind client.Object = policy
	if claim.Namespace == "" {
		kind = (*policyv1alpha1.ClusterPropagationPolicy)(policy)
	}
	err := a.client.Get(a.ctx, client.ObjectKey{Namespace: claim.Namespace, Name: claim.Name}, kind)
	return err == nil && policy.DeletionTimestamp == nil && match.ClaimBy(policy) == claim, client.IgnoreNotFound(err)
}

func (a *apiServer) DefinitionDeleted(name string) (bool, error) {
	err := a.client.Get(a.ctx, client.ObjectKey{Name: name}, &apiextensionsv1.CustomResourceDefinition{})
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

func (a *apiServer) NamespaceTerminating(name string) (bool, error) {
	var namespace corev1.Namespace
	err := a.client.Get(a.ctx, client.ObjectKey{Name: name}, &namespace)
	return namespace.DeletionTimestamp != nil, err
}

func (a *apiServer) WorkloadChanged(cached *kueue.Workload) (bool, error) {
	var live kueue.Workload
	err := a.client.Get(a.ctx, client.ObjectKeyFromObject(cached), &live)
	return err == nil && queuegate.Differs(cached, &live), err
}

func (a *apiServer) HasRevisions(key object.Key) bool { return a.revisions.Has(key) }

func (a *apiServer) Revision(key object.Key, id revisions.ID) (*rollout.Snapshot, error) {
	return a.revisions.Get(key, id)
}
