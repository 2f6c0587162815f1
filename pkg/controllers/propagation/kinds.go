package propagation

import (
	"context"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

var errUncounted = errors.New("the object's replicas are divided, but the hub can no longer count them; " +
	"restore its replica script, scale subresource or count, or make its policy Duplicated")

// kinds knows how each kind is read.
type kinds struct {
	registry    *customkind.Registry
	conversions conversions
	// changed brings a pass to every object of a kind.
	changed func(schema.GroupKind)
}

func newKinds(c *Controller) *kinds {
	k := &kinds{registry: customkind.NewRegistry()}
	k.changed = func(kind schema.GroupKind) { c.specQueue.AddWithOpts(backlog, c.keysOf(kind)...) }
	k.registry.Subscribe(k.changed)
	return k
}

// Kinds returns the rules of every kind. It knows them all once the Works are open.
func (c *Controller) Kinds() *customkind.Registry { return c.kinds.registry }

func (k *kinds) hooks() hooks {
	services := &unstructured.Unstructured{}
	services.SetGroupVersionKind(customkind.APIServiceKind)
	return hooks{watches: watches{
		&configv1alpha1.ResourceInterpreterCustomization{}: func(obj metav1.Object, deleted bool) {
			k.registry.SetCustomization(obj.(*configv1alpha1.ResourceInterpreterCustomization), deleted)
		},
		&apiextensionsv1.CustomResourceDefinition{}: func(obj metav1.Object, deleted bool) {
			crd := obj.(*apiextensionsv1.CustomResourceDefinition)
			// This comes first: the registry holds a kind's objects until it has seen the CRD.
			if kind, changed := k.conversions.set(crd, deleted); changed {
				k.changed(kind)
			}
			k.registry.SetDefinition(crd, deleted)
		},
		services: func(obj metav1.Object, deleted bool) {
			k.registry.SetAPIService(obj.(*unstructured.Unstructured), deleted)
		},
	}}
}

// rules returns the rules of a kind.
func (k *kinds) rules(kind schema.GroupVersionKind) interpreter.Rules { return k.registry.Rules(kind) }

// stillCounted refuses to turn the shares of a divided workload into whole copies, unless its policy asks for that.
func (p *pass) stillCounted(next *binding.Binding) error {
	if b := p.binding; b != nil && b.Spec.Replicas > 0 && binding.Divided(b) && binding.Divided(next) && !p.content.HasReplicas() {
		return errUncounted
	}
	return nil
}

// noteDefinition lets the binding of a custom resource outlive the hub's knowledge of its kind.
func (p *pass) noteDefinition(next *binding.Binding) {
	if name := p.kinds.registry.Definition(p.key.GroupKind()); name != "" {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, flotillav1alpha1.DefinitionAnnotation, name)
	}
}

// undefined reports whether the binding's object went with its CRD. A kind can be unserved for other reasons.
func (p *pass) undefined(ctx context.Context, b *binding.Binding) (bool, error) {
	name := b.Annotations[flotillav1alpha1.DefinitionAnnotation]
	if name == "" {
		return false, nil
	}
	err := p.Client.Get(ctx, client.ObjectKey{Name: name}, &apiextensionsv1.CustomResourceDefinition{})
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}
