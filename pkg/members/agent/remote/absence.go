package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// definition is an established CRD that a discovery has left out.
type definition struct {
	name   string
	kind   schema.GroupKind
	served bool
}

func (d definition) err() error {
	if d.served {
		return fmt.Errorf("the member has the CRD %s, but its discovery does not list it yet", d.name)
	}
	return fmt.Errorf("the member's CRD %s serves no version, so its objects cannot be read", d.name)
}

// ready fails unless the server is ready. One that is starting answers discovery before it has read its CRDs and
// APIServices.
func (k *Kinds) ready(ctx context.Context) error {
	_, err := k.client.RESTClient().Get().AbsPath("/readyz").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		_, err = k.client.RESTClient().Get().AbsPath("/healthz").DoRaw(ctx)
	}
	if err != nil {
		return fmt.Errorf("the member's API server is not ready, so it may serve more than it lists: %w", err)
	}
	return nil
}

// omittedFrom checks a discovery against the CRDs in the member's storage. Readiness alone would not do: the server
// that said it was ready may have restarted since, or be another replica than the one that was discovered.
func (k *Kinds) omittedFrom(ctx context.Context, known *catalog) ([]definition, error) {
	if known.unready != nil {
		return nil, known.unready
	}
	known.verifying.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
		defer cancel()
		var err error
		if known.omitted, err = k.definitionsBeyond(ctx, known); err != nil {
			err = fmt.Errorf("reading the member's CRDs: %w", err)
		}
		known.unproven = cmp.Or(err, k.ready(ctx))
	})
	return known.omitted, known.unproven
}

func (k *Kinds) definitionsBeyond(ctx context.Context, known *catalog) ([]definition, error) {
	listed := sets.New[string]()
	for _, versions := range known.versions {
		listed.Insert(versions[0].GroupResource().String())
	}
	stored, err := k.metadata.Resource(crdResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var omitted []definition
	for _, item := range stored.Items {
		if listed.Has(item.Name) {
			continue
		}
		obj, err := k.objects.Resource(crdResource).Get(ctx, item.Name, metav1.GetOptions{})
		if missing(err).Name == item.Name {
			continue
		} else if err != nil {
			return nil, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd); err != nil {
			return nil, err
		}
		if apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			omitted = append(omitted, definition{
				name: crd.Name, kind: schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Status.AcceptedNames.Kind},
				served: slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served }),
			})
		}
	}
	return omitted, nil
}
