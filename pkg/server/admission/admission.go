package admission

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/apps/v1alpha1"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
)

// Served reports whether the hub serves a kind. It only decides a warning.
type Served func(context.Context, schema.GroupVersionKind) bool

// Hub is what admission needs to know of the rest of the hub.
type Hub struct {
	Served Served
	// Client has every right, and reads from the API server.
	Client client.Client
	Quotas *quota.Ledger
}

// rules admit one kind. On create, old is nil.
type rules struct {
	// mutate, if set, runs before the schema is checked, and must leave malformed objects for that check to explain.
	mutate   func(obj, old *unstructured.Unstructured)
	validate validator
}

type validator func(ctx context.Context, obj, old *unstructured.Unstructured) (warnings []string, problems field.ErrorList)

type plugin struct {
	*admission.Handler
	hub   Hub
	kinds map[schema.GroupKind]*rules
}

var (
	_ admission.MutationInterface   = (*plugin)(nil)
	_ admission.ValidationInterface = (*plugin)(nil)
)

// New returns the mutating and validating plugin.
func New(hub Hub) admission.Interface {
	policy, work := policyv1alpha1.GroupVersion.Group, workv1alpha2.GroupVersion.Group
	namespaced := policyRules{hub.Served, policyv1alpha1.IDLabel, policyv1alpha1.Finalizer}
	wide := policyRules{hub.Served, policyv1alpha1.ClusterIDLabel, policyv1alpha1.ClusterFinalizer}
	return &plugin{
		Handler: admission.NewHandler(admission.Create, admission.Update, admission.Delete),
		hub:     hub,
		kinds: map[schema.GroupKind]*rules{
			{Group: policy, Kind: "PropagationPolicy"}:        {namespaced.mutate, namespaced.validate},
			{Group: policy, Kind: "ClusterPropagationPolicy"}: {wide.mutate, wide.validate},
			{Group: policy, Kind: "OverridePolicy"}:           {mutateOverride, onSpec(hub.admitOverride)},
			{Group: policy, Kind: "ClusterOverridePolicy"}:    {mutateOverride, onSpec(hub.admitOverride)},
			{Group: policy, Kind: "ClusterTaintPolicy"}:       {validate: onSpec(admitTaintPolicy)},
			{Group: policy, Kind: "FederatedResourceQuota"}:   {mutateQuota, admitQuota},
			{Group: work, Kind: "ResourceBinding"}:            {dropManagedFields, admitBinding},
			{Group: work, Kind: "ClusterResourceBinding"}:     {dropManagedFields, admitBinding},

			{Group: clusterv1alpha1.GroupVersion.Group, Kind: "Cluster"}:                         {mutateCluster, admitCluster},
			{Group: flotillav1alpha1.GroupVersion.Group, Kind: "Withdrawal"}:                     {dropManagedFields, admitAny},
			{Group: appsv1alpha1.GroupVersion.Group, Kind: "WorkloadRebalancer"}:                 {validate: onSpec(admitRebalancer)},
			{Group: configv1alpha1.GroupVersion.Group, Kind: "ResourceInterpreterCustomization"}: {validate: onSpec(hub.admitCustomization)},
		},
	}
}

// Admit fills in defaults.
func (p *plugin) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if kind, obj, old := p.rulesFor(a); kind != nil && kind.mutate != nil {
		kind.mutate(obj, old)
	}
	if obj, custom := a.GetObject().(*unstructured.Unstructured); custom && a.GetKind().Group == clusterv1alpha1.GroupVersion.Group {
		defaultReasons(obj)
	}
	return p.markConfined(ctx, a)
}

// Validate rejects what is invalid, and warns of what will not do as its author expects.
func (p *plugin) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if a.GetOperation() == admission.Delete {
		p.warnOfRestore(ctx, a)
		return protect(a)
	}
	if err := limitDepth(a); err != nil {
		return err
	}
	kind, obj, old := p.rulesFor(a)
	if kind == nil {
		warnOfConflictResolution(ctx, a)
		if err := checkClusterStatus(a); err != nil {
			return err
		}
		return p.confine(ctx, a)
	}
	warnings, problems := kind.validate(ctx, obj, old)
	if len(problems) > 0 {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), obj.GetName(), problems[:min(len(problems), maxProblems)])
	}
	if err := p.confine(ctx, a); err != nil {
		return err
	}
	if err := p.requireWriter(ctx, a, obj, old); err != nil {
		return err
	}
	for _, text := range append(warnings, p.hub.unknownClusters(ctx, obj, old)...) {
		warning.AddWarning(ctx, "", text)
	}
	if err := p.limitFleet(ctx, a); err != nil {
		return err
	}
	return p.enforceQuota(ctx, a)
}

func (p *plugin) rulesFor(a admission.Attributes) (kind *rules, obj, old *unstructured.Unstructured) {
	obj, custom := a.GetObject().(*unstructured.Unstructured)
	if !custom || a.GetSubresource() != "" {
		return nil, nil, nil
	}
	if a.GetOperation() == admission.Update {
		old, _ = a.GetOldObject().(*unstructured.Unstructured)
	}
	return p.kinds[a.GetKind().GroupKind()], obj, old
}

// warnOfConflictResolution does not reject: the object is its owner's, and may have been valid elsewhere.
func warnOfConflictResolution(ctx context.Context, a admission.Attributes) {
	const key = workv1alpha1.ConflictResolutionAnnotation
	if a.GetSubresource() != "" || object.ReservedKind(a.GetKind().GroupKind()) {
		return
	}
	value, set := annotation(a.GetObject(), key)
	if !set || value == workv1alpha1.ConflictOverwrite || value == workv1alpha1.ConflictAbort {
		return
	}
	if before, was := annotation(a.GetOldObject(), key); !was || before != value {
		warning.AddWarning(ctx, "", fmt.Sprintf("metadata.annotations[%s]: %.64q is neither %q nor %q, so the policy's conflictResolution applies",
			key, value, workv1alpha1.ConflictOverwrite, workv1alpha1.ConflictAbort))
	}
}

func annotation(obj runtime.Object, key string) (value string, set bool) {
	switch obj := obj.(type) {
	case *unstructured.Unstructured:
		// GetAnnotations would copy them all.
		value, set, _ = unstructured.NestedString(obj.Object, "metadata", "annotations", key)
	case metav1.Object:
		value, set = obj.GetAnnotations()[key]
	}
	return value, set
}
