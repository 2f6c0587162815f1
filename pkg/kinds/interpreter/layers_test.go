package interpreter

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

func TestAStatusOutlivesAFailureToJudgeHealth(t *testing.T) {
	failure := errors.New("no conditions yet")
	rules := Layered(nil, Layer{Health: func(Fields) (workv1alpha1.Health, error) { return workv1alpha1.Healthy, failure }})
	status, health, err := rules.Reflect(&unstructured.Unstructured{Object: map[string]any{"kind": "Set", "status": map[string]any{"ready": int64(1)}}})
	if status == nil || string(status.Raw) != `{"ready":1}` || health != workv1alpha1.HealthUnknown || !errors.Is(err, failure) {
		t.Errorf("got %v, %s, %v", status, health, err)
	}
}
