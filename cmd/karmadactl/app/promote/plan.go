package promote

import (
	"cmp"
	"context"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// Options say what to promote, and how.
type Options struct {
	// Resource is written as for kubectl: "deploy", "deployments.apps" or "deployments.v1.apps".
	Resource, Namespace, Name string
	Cluster                   string
	// Member, if nil, is reached with the hub's own credentials for it.
	Member       *rest.Config
	Dependencies bool
	CreatePolicy bool
	// PolicyName, if empty, is the object's name with a hash.
	PolicyName string
}

// Plan is what a promotion will create.
type Plan struct {
	// Templates are the object, then its dependencies.
	Templates []*unstructured.Unstructured
	// Notes tell the user of what they may not expect.
	Notes []string

	policy      *match.Policy
	cluster     *clusterv1alpha1.Cluster
	hub, member client.Client
}

// Prepare reads the hub and the member, and changes nothing.
func Prepare(ctx context.Context, hub *rest.Config, opts Options) (*Plan, error) {
	p := &Plan{}
	if err := p.connect(ctx, hub, opts); err != nil {
		return nil, err
	}
	live, err := p.find(ctx, opts)
	if err != nil {
		return nil, err
	}
	if err := checkPromotable(live); err != nil {
		return nil, err
	}
	if err := p.add(ctx, live); err != nil {
		return nil, err
	}
	if err := p.retainAutoscaledReplicas(ctx); err != nil {
		return nil, err
	}
	if opts.Dependencies {
		if err := p.addDependencies(ctx); err != nil {
			return nil, err
		}
	}
	return p, p.choosePolicy(ctx, opts)
}

// Policy returns the policy as the kind that its scope calls for, or nil if none is to be created.
func (p *Plan) Policy() client.Object {
	switch {
	case p.policy == nil:
		return nil
	case p.policy.Namespace == "":
		p.policy.SetGroupVersionKind(policyv1alpha1.GroupVersion.WithKind("ClusterPropagationPolicy"))
		return (*policyv1alpha1.ClusterPropagationPolicy)(p.policy)
	}
	p.policy.SetGroupVersionKind(policyv1alpha1.GroupVersion.WithKind("PropagationPolicy"))
	return p.policy
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// find reads the object from the member.
func (p *Plan) find(ctx context.Context, opts Options) (*unstructured.Unstructured, error) {
	mapper := p.member.RESTMapper()
	full, partial := schema.ParseResourceArg(opts.Resource)
	kind, err := mapper.KindFor(partial.WithVersion(""))
	if err != nil && full != nil {
		kind, err = mapper.KindFor(*full)
	}
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("%s has no resource type %q", opts.Cluster, opts.Resource)
	} else if err != nil {
		return nil, fmt.Errorf("reading the member's APIs: %w", err)
	}
	live, err := read(ctx, p.member, kind, opts.Namespace, opts.Name)
	if err != nil {
		return nil, fmt.Errorf("reading from %s: %w", opts.Cluster, err)
	}
	return live, nil
}

// read ignores the namespace for a kind that has none.
func read(ctx context.Context, from client.Client, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
}

func (p *Plan) onHub(ctx context.Context, live *unstructured.Unstructured) (bool, error) {
	_, err := read(ctx, p.hub, live.GroupVersionKind(), live.GetNamespace(), live.GetName())
	switch {
	case meta.IsNoMatchError(err):
		return false, fmt.Errorf("the hub does not serve kind %s in %s; promote its CustomResourceDefinition first", live.GetKind(), live.GetAPIVersion())
	case client.IgnoreNotFound(err) != nil:
		return false, fmt.Errorf("reading from the hub: %w", err)
	}
	return err == nil, nil
}

// add takes an object that neither this hub nor another has.
func (p *Plan) add(ctx context.Context, live *unstructured.Unstructured) error {
	key := object.KeyOf(live)
	if managed(live) {
		return fmt.Errorf("%s is already managed by a hub: on %s it has the label %s", key, p.cluster.Name, workv1alpha1.ManagedLabel)
	}
	if exists, err := p.onHub(ctx, live); err != nil {
		return err
	} else if exists {
		return fmt.Errorf("the hub already has %s; to replace the member's with it, give it a policy with conflictResolution Overwrite", key)
	}
	p.Templates = append(p.Templates, templateOf(live))
	return nil
}

func (p *Plan) addDependencies(ctx context.Context) error {
	var customizations configv1alpha1.ResourceInterpreterCustomizationList
	if err := p.hub.List(ctx, &customizations); err != nil {
		return fmt.Errorf("reading the hub's customizations, which can define dependencies: %w", err)
	}
	dependencies, err := customkind.Dependencies(p.Templates[0], customizations.Items)
	if err != nil {
		return fmt.Errorf("reading the dependencies: %w", err)
	}
	for _, needed := range dependencies {
		if needed.Name == "" {
			p.note("the %s objects that it selects by label stay with the member", needed.Kind)
			continue
		}
		live, err := read(ctx, p.member, schema.FromAPIVersionAndKind(needed.APIVersion, needed.Kind), p.Templates[0].GetNamespace(), needed.Name)
		if apierrors.IsNotFound(err) {
			p.note("%s %s is needed, but %s does not have it", needed.Kind, needed.Name, p.cluster.Name)
			continue
		} else if err != nil {
			return fmt.Errorf("reading a dependency from %s: %w", p.cluster.Name, err)
		}
		exists, err := p.onHub(ctx, live)
		switch reason := checkPromotable(live); {
		case err != nil:
			return err
		case exists && managed(live):
			// It is shared with something that the hub has already.
		case !exists && reason != nil:
			p.note("%v, so it stays with the member", reason)
		default:
			if err := p.add(ctx, live); err != nil {
				return fmt.Errorf("a dependency: %w", err)
			}
		}
	}
	return nil
}

// retainAutoscaledReplicas keeps the hub from undoing what an autoscaler on the member decides.
func (p *Plan) retainAutoscaledReplicas(ctx context.Context) error {
	template := p.Templates[0]
	if _, scalable, _ := unstructured.NestedInt64(template.Object, "spec", "replicas"); !scalable || template.GetNamespace() == "" {
		return nil
	}
	var autoscalers autoscalingv1.HorizontalPodAutoscalerList
	if err := p.member.List(ctx, &autoscalers, client.InNamespace(template.GetNamespace())); err != nil {
		return fmt.Errorf("reading the member's autoscalers: %w", err)
	}
	for _, autoscaler := range autoscalers.Items {
		switch target := autoscaler.Spec.ScaleTargetRef; {
		case target.Kind != template.GetKind() || target.Name != template.GetName():
		case target.Kind == "Deployment":
			template.SetLabels(labels.Merge(template.GetLabels(), labels.Set{workv1alpha1.RetainReplicasLabel: "true"}))
			p.note("HorizontalPodAutoscaler %s scales it, so it gets the label %s", autoscaler.Name, workv1alpha1.RetainReplicasLabel)
		default:
			p.note("HorizontalPodAutoscaler %s scales it, and the hub will undo its changes", autoscaler.Name)
		}
	}
	return nil
}

func (p *Plan) choosePolicy(ctx context.Context, opts Options) error {
	key := object.KeyOf(p.Templates[0])
	var wide policyv1alpha1.ClusterPropagationPolicyList
	var local policyv1alpha1.PropagationPolicyList
	if err := p.list(ctx, &wide, &local); err != nil {
		return err
	}
	var existing []*match.Policy
	for i := range wide.Items {
		existing = append(existing, (*match.Policy)(&wide.Items[i]))
	}
	for i := range local.Items {
		existing = append(existing, &local.Items[i])
	}
	if opts.CreatePolicy {
		p.policy = policyFor(cmp.Or(opts.PolicyName, key.PolicyName(p.Templates[0].GroupVersionKind().Version)), p.Templates, opts.Cluster, existing)
		p.policy.Spec.PropagateDeps = opts.Dependencies
		return nil
	}
	for _, template := range p.Templates {
		if chosen := match.Choose(subjectOf(template), existing); chosen != nil {
			p.note("%s selects %s, and decides where it runs", match.ClaimBy(chosen.Policy), object.KeyOf(template))
		}
	}
	return nil
}

// list reads the policies of both scopes that can reach the object.
func (p *Plan) list(ctx context.Context, wide, local client.ObjectList) error {
	err := p.hub.List(ctx, wide)
	if namespace := p.Templates[0].GetNamespace(); err == nil && namespace != "" {
		err = p.hub.List(ctx, local, client.InNamespace(namespace))
	}
	if err != nil {
		return fmt.Errorf("reading the hub's policies: %w", err)
	}
	return nil
}
