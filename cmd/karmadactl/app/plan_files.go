package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jonboulle/clockwork"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/openapi/cached"
	"k8s.io/client-go/openapi3"
	"k8s.io/kubectl/pkg/cmd/apply"
	kubectlutil "k8s.io/kubectl/pkg/util"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
)

// validateHint is kubectl's advice to use a flag that plan lacks.
const validateHint = "; if you choose to ignore these errors, turn validation off with --validate=false"

var definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// planReader turns files into the objects that apply would leave on the hub.
type planReader struct {
	*planOptions

	mapper  meta.RESTMapper
	openAPI openapi3.Root
	// namespace is for objects that name none. If it is enforced, no object may name another.
	namespace string
	enforced  bool
	// defined holds, for each CRD in the files so far, whether its kind is namespaced.
	defined map[schema.GroupKind]bool
}

// read returns the objects in the files, checked by a validator unless that is nil.
func (o *planOptions) read(validator resource.ContentValidator) (r *planReader, infos []*resource.Info, err error) {
	factory := o.hub.factory
	r = &planReader{planOptions: o, defined: map[schema.GroupKind]bool{}}
	if r.namespace, r.enforced, err = factory.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, nil, err
	}
	if r.mapper, err = factory.ToRESTMapper(); err != nil {
		return nil, nil, err
	}
	// Local, since the CRD of an object may be in the same files.
	infos, err = factory.NewBuilder().Unstructured().Local().Schema(validator).ContinueOnError().FilenameParam(false, &o.files).Flatten().Do().Infos()
	if err != nil {
		return nil, nil, errors.New(strings.ReplaceAll(err.Error(), validateHint, ""))
	} else if len(infos) == 0 {
		return nil, nil, errors.New("the files hold no objects")
	}
	return r, infos, nil
}

// deletions names the objects in the files. As for kubectl delete, their content plays no part.
func (o *planOptions) deletions() ([]reviewv1alpha1.PlanReference, error) {
	r, infos, err := o.read(nil)
	if err != nil {
		return nil, err
	}
	var named []reviewv1alpha1.PlanReference
	for _, info := range infos {
		obj := info.Object.(*unstructured.Unstructured)
		// The hub reports a kind that it does not serve.
		if _, err := r.locate(obj); err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("%s: %w", info.Source, err)
		}
		named = append(named, reviewv1alpha1.PlanReference{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()})
	}
	return named, nil
}

// proposed returns the objects that apply would write, in its order.
func (o *planOptions) proposed() ([]runtime.RawExtension, error) {
	schemas, err := o.hub.factory.OpenAPIV3Client()
	if err != nil {
		return nil, err
	}
	validator, err := o.hub.factory.Validator(metav1.FieldValidationStrict)
	if err != nil {
		return nil, err
	}
	r, infos, err := o.read(validator)
	if err != nil {
		return nil, err
	}
	r.openAPI = openapi3.NewRoot(cached.NewClient(schemas))

	var objects []runtime.RawExtension
	places := map[object.Key]int{}
	for _, info := range infos {
		written := info.Object.(*unstructured.Unstructured)
		mapping, err := r.locate(written)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", info.Source, err)
		}
		key := object.KeyOf(written)
		applied, err := r.applied(written, mapping, info.Source)
		if err != nil {
			return nil, reviewv1alpha1.Refusal(info.Source+": "+key.String(), key.GroupKind(), err)
		}
		if at, again := places[key]; again {
			// As with apply, the last one stays.
			objects[at].Object = applied
		} else {
			places[key], objects = len(objects), append(objects, runtime.RawExtension{Object: applied})
		}
	}
	return slices.DeleteFunc(objects, func(unchanged runtime.RawExtension) bool { return unchanged.Object == nil }), nil
}

// locate settles an object's namespace as apply does. It returns no mapping for a kind that only the files define.
func (r *planReader) locate(obj *unstructured.Unstructured) (*meta.RESTMapping, error) {
	kind := obj.GroupVersionKind()
	mapping, err := r.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	namespaced, defined := r.defined[kind.GroupKind()]
	if err == nil {
		namespaced = mapping.Scope.Name() == meta.RESTScopeNameNamespace
	} else if !defined || !meta.IsNoMatchError(err) {
		return nil, err
	}
	switch own := obj.GetNamespace(); {
	case obj.GetName() == "":
		return nil, fmt.Errorf("a %s has no metadata.name", kind.Kind)
	case !namespaced:
		obj.SetNamespace("")
	case own == "":
		obj.SetNamespace(r.namespace)
	case r.enforced && own != r.namespace:
		return nil, fmt.Errorf("%s is not in the namespace %q that --namespace gives", object.KeyOf(obj), r.namespace)
	}
	if kind.GroupKind() == definitionKind {
		text := func(path ...string) string {
			value, _, _ := unstructured.NestedString(obj.Object, path...)
			return value
		}
		r.defined[schema.GroupKind{Group: text("spec", "group"), Kind: text("spec", "names", "kind")}] = text("spec", "scope") == "Namespaced"
	}
	return mapping, nil
}

// applied returns a new object as apply would send it, an existing one as a dry run of apply leaves it, and nil if
// apply would send nothing. The hub makes the dry run of a new one, since its namespace or kind may be new too.
func (r *planReader) applied(written *unstructured.Unstructured, mapping *meta.RESTMapping, source string) (runtime.Object, error) {
	if mapping == nil {
		return r.created(written)
	}
	client, err := r.hub.factory.UnstructuredClientForMapping(mapping)
	if err != nil {
		return nil, err
	}
	helper := resource.NewHelper(client, mapping).DryRun(true).WithFieldManager(r.fieldManager).WithFieldValidation(metav1.FieldValidationStrict)
	namespace, name := written.GetNamespace(), written.GetName()
	live, err := helper.Get(namespace, name)
	if apierrors.IsNotFound(err) {
		return r.created(written)
	} else if err != nil {
		return nil, err
	}
	apply.WarnIfDeleting(live, r.ErrOut)

	var merged runtime.Object
	if r.serverSide {
		var body []byte
		if body, err = written.MarshalJSON(); err == nil {
			merged, err = helper.Patch(namespace, name, types.ApplyPatchType, body, &metav1.PatchOptions{Force: &r.forceConflicts})
		}
	} else {
		patcher := &apply.Patcher{
			Mapping: mapping, Helper: helper, Overwrite: true, BackOff: clockwork.NewRealClock(), OpenAPIGetter: r.hub.factory, OpenAPIV3Root: r.openAPI,
		}
		var modified, patch []byte
		if modified, err = kubectlutil.GetModifiedConfiguration(written, true, unstructured.UnstructuredJSONScheme); err == nil {
			if patch, merged, err = patcher.Patch(live, modified, source, namespace, name, r.ErrOut); string(patch) == "{}" {
				return nil, err
			}
		}
	}
	if err != nil {
		return nil, err
	}
	merged.(*unstructured.Unstructured).SetManagedFields(nil)
	return merged, nil
}

func (r *planReader) created(written *unstructured.Unstructured) (runtime.Object, error) {
	var err error
	if !r.serverSide {
		err = kubectlutil.CreateApplyAnnotation(written, unstructured.UnstructuredJSONScheme)
	}
	// As apply does, for a file that was exported from another hub.
	written.SetResourceVersion("")
	return written, err
}
