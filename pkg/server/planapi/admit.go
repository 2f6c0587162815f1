package planapi

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/simulate"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

var (
	dryRun         = []string{metav1.DryRunAll}
	definitionKind = apiextensionsv1.Kind("CustomResourceDefinition")
)

// request is one Plan while it is answered.
type request struct {
	spec   reviewv1alpha1.PlanSpec
	status reviewv1alpha1.PlanStatus
	caller *authz.Caller
	// own and quiet have the caller's rights. Only own passes warnings on.
	own, quiet dynamic.Interface
	mapper     meta.RESTMapper

	// lost are the clusters that would be gone with their copies.
	lost sets.Set[string]
	// namespaces and kinds are those that the plan itself creates.
	namespaces sets.Set[string]
	kinds      map[schema.GroupKind]*apiextensionsv1.CustomResourceDefinition
}

// relay passes the warnings of a dry run on to the caller.
type relay struct{}

func (relay) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	warning.AddWarning(ctx, "", text)
}

func newRequest(loopback *rest.Config, caller *authz.Caller, spec reviewv1alpha1.PlanSpec) (*request, error) {
	r := &request{spec: spec, caller: caller, namespaces: sets.New[string](), kinds: map[schema.GroupKind]*apiextensionsv1.CustomResourceDefinition{}}
	kinds, err := discovery.NewDiscoveryClientForConfig(loopback)
	if err != nil {
		return nil, err
	}
	r.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(kinds))

	who, own := caller.User, rest.CopyConfig(loopback)
	own.Impersonate = rest.ImpersonationConfig{UserName: who.GetName(), UID: who.GetUID(), Groups: who.GetGroups(), Extra: who.GetExtra()}
	quiet := rest.CopyConfig(own)
	own.WarningHandlerWithContext = relay{}
	if who.GetName() == "" {
		// To impersonate nobody is to act as the hub.
		return nil, apierrors.NewUnauthorized("the request has no user name")
	}
	if r.own, err = dynamic.NewForConfig(own); err != nil {
		return nil, err
	}
	r.quiet, err = dynamic.NewForConfig(quiet)
	return r, err
}

func (r *request) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.status.Warnings, text) {
		r.status.Warnings = append(r.status.Warnings, text)
	}
}

// admit returns the objects that would change, as the API server would store them.
func (r *request) admit(ctx context.Context) (simulate.Proposal, error) {
	proposal := simulate.Proposal{New: sets.New[object.Key](), Restated: sets.New[object.Key](), Without: r.spec.WithoutClusters}
	for _, name := range proposal.Without {
		if !addressable(name) {
			return proposal, apierrors.NewBadRequest(fmt.Sprintf("%.64q is not the name of a cluster", name))
		}
		if _, err := r.own.Resource(clusters).Get(ctx, name, metav1.GetOptions{}); err != nil {
			return proposal, err
		}
	}
	seen := sets.New[object.Key]()
	for i, raw := range r.spec.Objects {
		sent := &unstructured.Unstructured{}
		// The decoder's error would quote the object.
		if sent.UnmarshalJSON(raw.Raw) != nil || sent.GetAPIVersion() == "" || !addressable(sent.GetName()) ||
			sent.GetNamespace() != "" && !addressable(sent.GetNamespace()) {
			return proposal, apierrors.NewBadRequest(fmt.Sprintf("spec.objects[%d] is not an object with an apiVersion, a kind and a valid name", i))
		}
		live, stored, err := r.write(ctx, sent)
		key, created := object.KeyOf(sent), live == nil
		switch {
		case err != nil:
			return proposal, reviewv1alpha1.Refusal(key.String(), key.GroupKind(), err)
		case seen.Has(key):
			return proposal, apierrors.NewBadRequest(fmt.Sprintf("%s is there twice", key))
		}
		if seen.Insert(key); stored == nil {
			continue
		}
		stored.SetManagedFields(nil)
		if proposal.Objects = append(proposal.Objects, stored); !created && restates(live, stored) {
			proposal.Restated.Insert(key)
			continue
		}
		write := reviewv1alpha1.PlannedWrite{Action: reviewv1alpha1.ActionUpdate, PlanReference: reviewv1alpha1.PlanReference{
			APIVersion: stored.GetAPIVersion(), Kind: key.Kind, Namespace: key.Namespace, Name: key.Name,
		}}
		if created {
			write.Action = reviewv1alpha1.ActionCreate
			proposal.New.Insert(key)
			// The real one cannot be known. With this one, the same question has the same answer.
			stored.SetUID(binding.DerivedID(types.UID(key.String())))
			if err := r.noteCreated(stored); err != nil {
				return proposal, err
			}
		}
		r.noteUnplanned(key, created)
		r.status.Writes = append(r.status.Writes, write)
	}
	return proposal, nil
}

func addressable(name string) bool { return name != "" && len(rest.IsValidPathSegmentName(name)) == 0 }

// write makes the dry run of one object. live is nil if it is new, and stored if nothing would change.
func (r *request) write(ctx context.Context, sent *unstructured.Unstructured) (live, stored *unstructured.Unstructured, err error) {
	kind := sent.GroupVersionKind()
	mapping, err := r.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if definition := r.kinds[kind.GroupKind()]; meta.IsNoMatchError(err) && definition != nil {
		stored, err = r.ofNewKind(ctx, sent, definition)
		return nil, stored, err
	} else if err != nil {
		return nil, nil, apierrors.NewBadRequest(err.Error())
	}
	if err := setScope(sent, mapping.Scope.Name() == meta.RESTScopeNameNamespace); err != nil {
		return nil, nil, err
	}
	api := r.own.Resource(mapping.Resource).Namespace(sent.GetNamespace())
	live, err = api.Get(ctx, sent.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		stored, err = api.Create(ctx, sent, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		if apierrors.IsNotFound(err) && r.namespaces.Has(sent.GetNamespace()) {
			stored, err = r.inNewNamespace(ctx, sent, mapping.Resource)
		}
		return nil, stored, err
	} else if err != nil {
		return nil, nil, err
	}
	patch, err := mergePatch(live, sent)
	if err != nil || string(patch) == "{}" {
		return live, nil, err
	}
	stored, err = api.Patch(ctx, sent.GetName(), types.MergePatchType, patch, metav1.PatchOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	if err != nil || reflect.DeepEqual(writable(live), writable(stored)) {
		return live, nil, err
	}
	return live, stored, nil
}

// restates reports whether a write changes only kubectl's record of it, which is no difference to kubectl diff.
func restates(live, stored *unstructured.Unstructured) bool {
	plain := func(obj *unstructured.Unstructured) map[string]any {
		annotations, part := obj.GetAnnotations(), writable(obj)
		if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) == 0 {
			annotations = nil
		}
		part.SetAnnotations(annotations)
		return part.Object
	}
	return reflect.DeepEqual(plain(live), plain(stored))
}

func setScope(sent *unstructured.Unstructured, namespaced bool) error {
	if !namespaced {
		sent.SetNamespace("")
	} else if sent.GetNamespace() == "" {
		return apierrors.NewBadRequest("it needs a namespace")
	}
	return nil
}

func mergePatch(from, to *unstructured.Unstructured) ([]byte, error) {
	before, err := writable(from).MarshalJSON()
	if err != nil {
		return nil, err
	}
	after, err := writable(to).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// writable returns an object without what the API server and the controllers keep up to date.
func writable(obj *unstructured.Unstructured) *unstructured.Unstructured {
	part := maps.Clone(obj.Object)
	metadata, _ := part["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		delete(metadata, field)
	}
	part["metadata"] = metadata
	delete(part, "status")
	return &unstructured.Unstructured{Object: part}
}

// noteUnplanned warns of a write that takes effect through more than the propagation controller.
func (r *request) noteUnplanned(key object.Key, created bool) {
	switch {
	case key.Group == kueue.GroupVersion.Group:
		r.warn("the plan does not run the queue, so it does not show which jobs a change of a %s would start or stop", key.Kind)
	case !object.ReservedKind(key.GroupKind()):
	case key.Kind == "ClusterTaintPolicy", key.Kind == "WorkloadRebalancer":
		r.warn("the plan does not show what a %s would do", key.Kind)
	case key.Kind == "Cluster" && created:
		r.warn("a new Cluster is not ready, so the plan does not show what it would get once it is")
	}
}

// resourceOf returns the name under which rights to a kind are given.
func (r *request) resourceOf(kind schema.GroupKind) schema.GroupResource {
	if mapping, err := r.mapper.RESTMapping(kind); err == nil {
		return mapping.Resource.GroupResource()
	}
	if definition := r.kinds[kind]; definition != nil {
		return schema.GroupResource{Group: kind.Group, Resource: definition.Spec.Names.Plural}
	}
	// The hub no longer serves the kind. No resource has this name, so only a right to all of them will do.
	return schema.GroupResource{Group: kind.Group, Resource: strings.ToUpper(kind.Kind)}
}
