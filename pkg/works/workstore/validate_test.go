package workstore

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

func TestAReportIsBounded(t *testing.T) {
	item := func(raw string) workv1alpha1.WorkStatus {
		return workv1alpha1.WorkStatus{ManifestStatuses: []workv1alpha1.ManifestStatus{{Status: &runtime.RawExtension{Raw: []byte(raw)}}}}
	}
	for _, c := range []struct {
		kind   string
		status workv1alpha1.WorkStatus
		want   string
	}{
		{"ResourceQuota", item(`{"used": {"cpu": "1e3", "pods": 5}}`), ""},
		{"ResourceQuota", item(`{"used": {"cpu": " 1e-999999999"}}`), "exponent"},
		{"ResourceQuota", item(`{"used": {"cpu": 1E999999999, "cpu": 1}}`), "exponent"},
		{"Widget", item(`{"commit": "12e45678"}`), ""},
		{"Widget", item(`{"a": "` + strings.Repeat("a", interpreter.MaxStatusBytes) + `"}`), "Too long"},
		{"Widget", workv1alpha1.WorkStatus{Withdrawn: strings.Repeat("a", maxWithdrawn+1)}, "Too long"},
		{"Widget", workv1alpha1.WorkStatus{Conditions: make([]metav1.Condition, maxConditions+1)}, "Too many"},
	} {
		err := ValidateStatus(schema.GroupKind{Kind: c.kind}, c.status).ToAggregate()
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.100v: got %v, want %q", c.kind, c.status, err, c.want)
		}
	}
}
