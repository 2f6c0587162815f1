package admission

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// checkClusterStatus rejects a status that the schema allows but the hub could not decode, or only in hours. A pull
// agent writes it, and one such Cluster would keep the hub from seeing any.
func checkClusterStatus(a admission.Attributes) error {
	obj, custom := a.GetObject().(*unstructured.Unstructured)
	if !custom || a.GetSubresource() != "status" || a.GetKind().Group != clusterv1alpha1.GroupVersion.Group {
		return nil
	}
	refuse := func(path *field.Path, err error) error {
		problem := field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("%.200s", err))
		return apierrors.NewInvalid(a.GetKind().GroupKind(), obj.GetName(), field.ErrorList{problem})
	}
	status, _ := obj.Object["status"].(map[string]any)
	summary, _ := status["resourceSummary"].(map[string]any)
	for name, list := range summary {
		quantities, _ := list.(map[string]any)
		for _, quantity := range quantities {
			if _, err := interpreter.ParseQuantity(fmt.Sprint(quantity)); err != nil {
				return refuse(field.NewPath("status", "resourceSummary", name), err)
			}
		}
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(status, &clusterv1alpha1.ClusterStatus{}); err != nil {
		return refuse(field.NewPath("status"), err)
	}
	return nil
}
