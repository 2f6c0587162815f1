package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/internal/agent/manifest"
	"github.com/flotilla-federation/flotilla/internal/agent/member"
	"github.com/flotilla-federation/flotilla/internal/object"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// withdraw deletes or releases the copy of a terminating Work. It returns nil once the member is known to have no
// such copy, and trusts no cache to know it.
func (a *agent) withdraw(ctx context.Context, key object.Key, work *workv1alpha1.Work, identity *unstructured.Unstructured) error {
	if confirmed(work) {
		return nil
	}
	resource, err := a.client.Find(ctx, identity.GroupVersionKind())
	if err != nil {
		resource, err = a.client.Find(ctx, key.GroupKind().WithVersion(""))
	}
	if errors.Is(err, member.ErrNotServed) {
		return nil
	} else if err != nil {
		return err
	}
	if resource.Namespaced != (key.Namespace != "") {
		// The member cannot have such an object, and would answer that it serves no such path.
		return nil
	}
	// The copy may be wanted again by the end of a pause.
	if err := a.client.AwaitTurn(ctx); err != nil {
		return err
	}
	if now := a.Source.Get(key); now == nil || now.Generation != work.Generation || now.UID != work.UID {
		return fmt.Errorf("%w to look at the Work again, which has changed", errWaiting)
	}
	remote := a.client.Object(resource, key)
	readCopy := func() (*unstructured.Unstructured, error) {
		obj, err := remote.Get(ctx)
		if obj == nil || !manifest.PlacedBy(obj, a.HubID, manifest.TemplateUID(identity)) {
			return nil, err
		}
		return obj, nil
	}

	observed, err := readCopy()
	if observed == nil {
		return err
	}
	keep := preserved(work)
	if !keep && observed.GetDeletionTimestamp() == nil {
		if keep, err = a.holdsPreserved(ctx, key, observed); err != nil {
			return err
		}
	}
	if a.StillDue != nil && (keep || observed.GetDeletionTimestamp() == nil) {
		if err := a.StillDue(ctx, work); err != nil {
			return fmt.Errorf("%w for the hub to confirm the withdrawal: %w", errWaiting, err)
		}
	}
	if keep {
		return a.release(ctx, remote, observed)
	}
	if observed.GetDeletionTimestamp() == nil {
		if err := remote.Delete(ctx, observed.GetUID(), dependentsOf(observed)); err != nil {
			return redacted(err, observed)
		}
		a.metrics.deletes.Inc()
		if observed, err = readCopy(); observed == nil {
			return err
		}
	}
	// The watch only says when to look again; the back-off does that if it cannot.
	_, _ = a.watches.Of(ctx, resource)
	if finalizers := observed.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Errorf("%w for the member to delete its copy, which has the finalizers %s", errWaiting, strings.Join(finalizers, ", "))
	}
	return fmt.Errorf("%w for the member to delete its copy", errWaiting)
}

// dependentsOf has a queued job outlast its pods, because the confirmation frees their quota.
func dependentsOf(observed *unstructured.Unstructured) metav1.DeletionPropagation {
	if manifest.Annotation(observed, flotillav1alpha1.QueuedAnnotation) == "true" && observed.GetKind() != "Pod" {
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

func (a *agent) release(ctx context.Context, remote member.Object, observed *unstructured.Unstructured) error {
	patch, err := manifest.Release(observed)
	if err != nil {
		return err
	}
	if _, err := remote.Patch(ctx, patch); err != nil {
		return redacted(err, observed)
	}
	a.metrics.releases.Inc()
	return nil
}

// redacted hides a Secret's values, which a webhook may quote and a terminating Work's manifest does not have.
func redacted(err error, observed *unstructured.Unstructured) error {
	return errors.New(manifest.Redact(err.Error(), observed))
}

// holdsPreserved reports whether deleting a Namespace or a CRD would take preserved objects with it. It fails
// while the answer may still change.
func (a *agent) holdsPreserved(ctx context.Context, key object.Key, observed *unstructured.Unstructured) (bool, error) {
	switch {
	case key.IsNamespace():
		return a.namespaceHoldsPreserved(ctx, key.Name)
	case key.GroupKind() == crdKind:
		group, _, _ := unstructured.NestedString(observed.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(observed.Object, "spec", "names", "kind")
		return a.kindHoldsPreserved(ctx, schema.GroupKind{Group: group, Kind: kind})
	}
	return false, nil
}

func (a *agent) namespaceHoldsPreserved(ctx context.Context, namespace string) (bool, error) {
	for _, key := range a.Source.KeysIn(namespace) {
		if work := a.Source.Get(key); work != nil && !confirmed(work) {
			return false, fmt.Errorf("%w for the copies in the namespace to be withdrawn", errWaiting)
		}
	}
	// One preserved object settles it, whatever could not be read.
	resources, failure := a.client.Stored(ctx)
	for _, resource := range resources {
		if !resource.Namespaced {
			continue
		}
		found, err := a.anyPreserved(ctx, resource, namespace)
		if found || errors.Is(err, context.DeadlineExceeded) {
			return found, err
		}
		if failure == nil {
			failure = err
		}
	}
	if failure != nil {
		return false, fmt.Errorf("looking for preserved objects in the namespace: %w", failure)
	}
	return false, nil
}

func (a *agent) kindHoldsPreserved(ctx context.Context, kind schema.GroupKind) (bool, error) {
	for _, key := range a.Source.Keys() {
		if key.GroupKind() != kind {
			continue
		}
		if work := a.Source.Get(key); work != nil && preserved(work) && !confirmed(work) {
			return false, fmt.Errorf("%w for the preserved copies of %s to be released", errWaiting, kind)
		}
	}
	resource, err := a.client.Find(ctx, kind.WithVersion(""))
	if errors.Is(err, member.ErrNotServed) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return a.anyPreserved(ctx, resource, metav1.NamespaceAll)
}

func (a *agent) anyPreserved(ctx context.Context, resource member.Resource, namespace string) (bool, error) {
	items, err := a.client.List(ctx, resource, namespace, flotillav1alpha1.PreservedLabel+"=true")
	return len(items) > 0, err
}

// wakeWithdrawal retries a terminating Work that may have been waiting for another.
func (a *agent) wakeWithdrawal(key object.Key) {
	if work := a.Source.Get(key); work != nil && work.DeletionTimestamp != nil {
		// The delay gathers the confirmations of a whole namespace into a few passes.
		a.queue.AddAfter(key, firstRetry)
	}
}

func confirmed(work *workv1alpha1.Work) bool {
	return work.DeletionTimestamp != nil && work.Status.Withdrawn != "" &&
		work.Status.Withdrawn == work.Annotations[flotillav1alpha1.WithdrawalAnnotation]
}

func preserved(work *workv1alpha1.Work) bool {
	return work.Spec.PreserveResourcesOnDeletion != nil && *work.Spec.PreserveResourcesOnDeletion
}
