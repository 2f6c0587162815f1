package planapi

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/simulate"
)

// admitDeletions adds to a proposal the objects that the API server would let the caller delete.
func (r *request) admitDeletions(ctx context.Context, proposal *simulate.Proposal) error {
	if proposal.Delete = len(r.spec.Deletions) > 0; proposal.Delete && len(r.spec.Objects) > 0 {
		return apierrors.NewBadRequest("spec.objects and spec.deletions exclude each other")
	}
	seen := sets.New[object.Key]()
	for i, ref := range r.spec.Deletions {
		if ref.APIVersion == "" || ref.Kind == "" || !addressable(ref.Name) || ref.Namespace != "" && !addressable(ref.Namespace) {
			return apierrors.NewBadRequest(fmt.Sprintf("spec.deletions[%d] needs an apiVersion, a kind and a valid name", i))
		}
		named := &unstructured.Unstructured{}
		named.SetAPIVersion(ref.APIVersion)
		named.SetKind(ref.Kind)
		named.SetNamespace(ref.Namespace)
		named.SetName(ref.Name)
		live, err := r.delete(ctx, named)
		key := object.KeyOf(named)
		switch {
		case meta.IsNoMatchError(err):
			r.warn("the hub does not serve the kind %s in %s, so the plan leaves out %s", ref.Kind, ref.APIVersion, key)
			continue
		case apierrors.IsNotFound(err):
			r.warn("%s is not on the hub", key)
			continue
		case err != nil:
			return reviewv1alpha1.Refusal(key.String(), key.GroupKind(), err)
		case seen.Has(key):
			continue
		}
		seen.Insert(key)
		ref.Namespace = key.Namespace
		r.status.Writes = append(r.status.Writes, reviewv1alpha1.PlannedWrite{PlanReference: ref, Action: reviewv1alpha1.ActionDelete})
		switch {
		case key.Group == workv1alpha2.GroupVersion.Group, key.Group == flotillav1alpha1.GroupVersion.Group:
			r.warn("the plan does not show what deleting a %s would do", key.Kind)
		case unready(live):
			// The hub leaves such a member as it is.
			proposal.Without = append(proposal.Without, key.Name)
		default:
			r.noteUnplanned(key, false)
			proposal.Objects = append(proposal.Objects, live)
		}
	}
	return nil
}

// delete makes the dry run of one deletion, and returns the object.
func (r *request) delete(ctx context.Context, named *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := named.GroupVersionKind()
	mapping, err := r.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	if err := setScope(named, mapping.Scope.Name() == meta.RESTScopeNameNamespace); err != nil {
		return nil, err
	}
	api := r.own.Resource(mapping.Resource).Namespace(named.GetNamespace())
	live, err := api.Get(ctx, named.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	live.SetManagedFields(nil)
	return live, api.Delete(ctx, named.GetName(), metav1.DeleteOptions{DryRun: dryRun, PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

// unready reports whether an object is a Cluster that is not ready.
func unready(obj *unstructured.Unstructured) bool {
	cluster := &clusterv1alpha1.Cluster{}
	return obj.GroupVersionKind() == clusterv1alpha1.GroupVersion.WithKind("Cluster") &&
		runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, cluster) == nil && !cluster.IsReady()
}
