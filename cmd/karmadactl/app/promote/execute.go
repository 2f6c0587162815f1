package promote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

const (
	patience     = time.Minute
	pollInterval = 100 * time.Millisecond
)

// execution is one attempt at a Plan.
type execution struct {
	*Plan
	// namespace is the one that was created, if any. created holds the rest, oldest first.
	namespace *corev1.Namespace
	created   []client.Object
}

// Check says why Execute would fail, as far as can be told without a change.
func (p *Plan) Check(ctx context.Context) error {
	if !p.cluster.IsReady() {
		return fmt.Errorf("the cluster %s is not ready", p.cluster.Name)
	}
	var wide policyv1alpha1.ClusterOverridePolicyList
	var local policyv1alpha1.OverridePolicyList
	if err := p.list(ctx, &wide, &local); err != nil {
		return err
	}
	var overrides []*override.Policy
	for i := range wide.Items {
		overrides = append(overrides, (*override.Policy)(&wide.Items[i]))
	}
	for i := range local.Items {
		overrides = append(overrides, &local.Items[i])
	}
	var objects []client.Object
	for _, template := range p.Templates {
		if err := checkOverrides(template, overrides, p.cluster); err != nil {
			return err
		}
		objects = append(objects, template.DeepCopy())
	}
	if p.policy != nil {
		objects = append(objects, p.Policy().DeepCopyObject().(client.Object))
	}
	for _, obj := range objects {
		// What is not found is the namespace, which Execute creates.
		if err := p.hub.Create(ctx, obj, client.DryRunAll); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("the hub refuses %s: %w", p.describe(obj), err)
		}
	}
	return nil
}

// Execute creates the objects, and waits until the member's are adopted.
//
// Deleting a template deletes a copy that was adopted, so nothing may be adopted while a failure could still call for
// that. The policy is therefore created suspended, and one last write lets everything go at once.
func (p *Plan) Execute(ctx context.Context) error {
	e := &execution{Plan: p}
	// A request that is cut short would leave it open what there is to undo.
	steady := context.WithoutCancel(ctx)
	if err := e.stage(ctx); err != nil {
		return errors.Join(err, e.undo(steady))
	}
	if p.policy != nil {
		err := p.hub.Patch(steady, p.Policy(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"suspension":null}}`)))
		if rejected(err) {
			return errors.Join(fmt.Errorf("resuming the policy: %w", err), e.undo(steady))
		} else if err != nil {
			return fmt.Errorf("everything is on the hub, but %s may still have spec.suspension, which is for you to remove: %w", p.describe(p.Policy()), err)
		}
	}
	if err := e.releaseNamespace(steady); err != nil || p.policy == nil {
		return err
	}
	if err := e.await(ctx, e.adopted); err != nil {
		return fmt.Errorf("everything is on the hub and stays there, but %w; its binding says why", err)
	}
	return e.endOverwriting(steady)
}

// endOverwriting keeps the templates from replacing an object of the same name on a cluster that they are sent to later.
func (e *execution) endOverwriting(ctx context.Context) error {
	const key = workv1alpha1.ConflictResolutionAnnotation
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, key))
	for _, template := range e.Templates {
		if err := e.hub.Patch(ctx, template.DeepCopy(), patch); err != nil {
			return fmt.Errorf("everything is adopted, but %s still has the annotation %s, which is for you to remove: %w", object.KeyOf(template), key, err)
		}
	}
	return nil
}

// stage creates everything, and waits until only the suspension stands in the way.
func (e *execution) stage(ctx context.Context) error {
	if err := e.ensureNamespace(ctx); err != nil {
		return err
	}
	if e.policy != nil {
		e.policy.Spec.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)}
		if err := e.create(ctx, e.Policy()); err != nil {
			return err
		}
	}
	for _, template := range slices.Backward(e.Templates) {
		template = template.DeepCopy()
		if e.policy != nil {
			// A claim is sticky, so a template that is created with one is never open to another policy.
			claim := match.ClaimBy(e.policy)
			template.SetLabels(withValues(template.GetLabels(), claim.Labels()))
			template.SetAnnotations(withValues(template.GetAnnotations(), claim.Annotations()))
		}
		if err := e.create(ctx, template); err != nil {
			return err
		}
	}
	if e.policy == nil {
		return nil
	}
	return e.await(ctx, e.scheduled)
}

// withValues adds the values that are not empty.
func withValues(to, values map[string]string) map[string]string {
	for key, value := range values {
		if value != "" {
			to = labels.Merge(to, labels.Set{key: value})
		}
	}
	return to
}

// rejected tells a write that did not happen from one that may have.
func rejected(err error) bool {
	var answer apierrors.APIStatus
	return errors.As(err, &answer) && answer.Status().Code < 500
}

func (e *execution) create(ctx context.Context, obj client.Object) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := e.hub.Create(context.WithoutCancel(ctx), obj)
	if !rejected(err) {
		e.created = append(e.created, obj)
	}
	if err != nil {
		return fmt.Errorf("creating %s on the hub: %w", e.describe(obj), err)
	}
	return nil
}

// ensureNamespace keeps a new namespace on the hub for now, so that removing it again touches no member.
func (e *execution) ensureNamespace(ctx context.Context) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: e.Templates[0].GetNamespace(), Labels: map[string]string{policyv1alpha1.SkipAutoPropagationLabel: "true"},
	}}
	if namespace.Name == "" {
		return nil
	}
	// Someone who may not read namespaces can still promote into one that exists.
	if err := e.hub.Get(ctx, client.ObjectKeyFromObject(namespace), &corev1.Namespace{}); !apierrors.IsNotFound(err) {
		return nil
	}
	err := e.hub.Create(context.WithoutCancel(ctx), namespace)
	if !rejected(err) {
		e.namespace = namespace
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the namespace on the hub: %w", err)
	}
	return nil
}

func (e *execution) releaseNamespace(ctx context.Context) error {
	if e.namespace == nil {
		return nil
	}
	patch := client.MergeFrom(e.namespace.DeepCopy())
	delete(e.namespace.Labels, policyv1alpha1.SkipAutoPropagationLabel)
	if err := e.hub.Patch(ctx, e.namespace, patch); err != nil {
		return fmt.Errorf("the namespace on the hub still has the label %s, which is for you to remove: %w", policyv1alpha1.SkipAutoPropagationLabel, err)
	}
	return nil
}

// await polls each template. A step says what it still waits for, or returns an error that ends the wait.
func (e *execution) await(ctx context.Context, step func(context.Context, *unstructured.Unstructured) (string, error)) error {
	for _, template := range e.Templates {
		var pending string
		err := wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(context.Context) (done bool, err error) {
			pending, err = step(ctx, template)
			return pending == "", err
		})
		if wait.Interrupted(err) && pending != "" {
			return fmt.Errorf("%s %s", object.KeyOf(template), pending)
		} else if err != nil {
			return fmt.Errorf("%s: %w", object.KeyOf(template), err)
		}
	}
	return nil
}

func (e *execution) scheduled(ctx context.Context, template *unstructured.Unstructured) (pending string, err error) {
	key := object.KeyOf(template)
	for _, name := range []string{key.BindingName(), key.UniqueName()} {
		b := &binding.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name}}
		if err := e.hub.Get(ctx, client.ObjectKeyFromObject(b), binding.AsObject(b)); client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("reading its binding: %w", err)
		}
		if object.KeyOfReference(b.Spec.Resource) != key || match.ClaimOn(b) != match.ClaimBy(e.policy) {
			continue
		}
		if len(b.Spec.Clusters) > 0 {
			return "", nil
		}
		if c := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionScheduled); c != nil && c.Status == metav1.ConditionFalse {
			return "", fmt.Errorf("the hub cannot place it on %s: %s", e.cluster.Name, c.Message)
		}
	}
	return "has not been placed by the hub", nil
}

func (e *execution) adopted(ctx context.Context, template *unstructured.Unstructured) (pending string, err error) {
	live, err := read(ctx, e.member, template.GroupVersionKind(), template.GetNamespace(), template.GetName())
	if err != nil || !managed(live) {
		return "has not been adopted on " + e.cluster.Name, client.IgnoreNotFound(err)
	}
	return "", nil
}

// undo removes what was created, newest first. It stops at a failure, since a template must not outlive its policy.
func (e *execution) undo(ctx context.Context) error {
	manner := metav1.DeletePropagationBackground
	if e.policy == nil {
		// Another policy may have adopted the member's object by now. This releases it.
		manner = metav1.DeletePropagationOrphan
	}
	for i, obj := range slices.Backward(e.created) {
		if err := e.hub.Delete(ctx, obj, client.PropagationPolicy(manner), sameUID(obj)); client.IgnoreNotFound(err) != nil {
			var left []string
			for _, obj := range e.created[:i+1] {
				left = append(left, e.describe(obj))
			}
			return fmt.Errorf("could not remove %q from the hub: %w", left, err)
		}
	}
	if e.namespace == nil {
		return nil
	}
	var policies policyv1alpha1.PropagationPolicyList
	err := e.hub.List(ctx, &policies, client.InNamespace(e.namespace.Name))
	if slices.ContainsFunc(policies.Items, func(policy match.Policy) bool { return policy.DeletionTimestamp == nil }) {
		// Another promotion has moved in, and would lose its workload with the namespace.
		return e.releaseNamespace(ctx)
	}
	if err == nil {
		err = client.IgnoreNotFound(e.hub.Delete(ctx, e.namespace, sameUID(e.namespace)))
	}
	if err != nil {
		return fmt.Errorf("could not remove the namespace %s from the hub: %w", e.namespace.Name, err)
	}
	return nil
}

func sameUID(obj client.Object) client.Preconditions {
	if uid := obj.GetUID(); uid != "" {
		return client.Preconditions{UID: &uid}
	}
	return client.Preconditions{}
}

func (p *Plan) describe(obj client.Object) string {
	kind, _ := p.hub.GroupVersionKindFor(obj) // It is unstructured, or in the scheme.
	return object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}.String()
}
