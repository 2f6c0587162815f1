package app

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestTaintEdit(t *testing.T) {
	existing := []corev1.Taint{
		{Key: "a", Value: "1", Effect: corev1.TaintEffectNoSchedule},
		{Key: "a", Effect: corev1.TaintEffectNoExecute},
		{Key: "example.com/b", Effect: corev1.TaintEffectNoSchedule},
	}
	const all = "a=1:NoSchedule a:NoExecute example.com/b:NoSchedule"
	for _, tc := range []struct {
		specs         string
		overwrite     bool
		want, wantErr string
	}{
		{specs: "c=2:NoExecute d:NoSchedule", want: all + " c=2:NoExecute d:NoSchedule"},
		{specs: "a:NoSchedule-", want: "a:NoExecute example.com/b:NoSchedule"},
		{specs: "a=1:NoSchedule-", want: "a:NoExecute example.com/b:NoSchedule"},
		{specs: "a- a:NoExecute-", want: "example.com/b:NoSchedule"},
		{specs: "a:NoExecute- example.com/b:NoExecute", want: "a=1:NoSchedule example.com/b:NoSchedule example.com/b:NoExecute"},
		{specs: "a=2:NoSchedule", overwrite: true, want: "a=2:NoSchedule a:NoExecute example.com/b:NoSchedule"},
		{specs: "a=2:NoSchedule", wantErr: "--overwrite"},
		{specs: "c:NoSchedule-", wantErr: "no taint c:NoSchedule"},
		{specs: "c=1", wantErr: "must end in :NoSchedule or :NoExecute"},
		{specs: "c:PreferNoSchedule", wantErr: "must end in"},
		{specs: "a:-", wantErr: "must end in"},
		{specs: ":NoSchedule", wantErr: "its key"},
		{specs: "c=x=y:NoSchedule", wantErr: "its value"},
		{specs: "c=1:NoSchedule c=2:NoSchedule", wantErr: "named twice"},
		{specs: "a- a:NoSchedule", wantErr: "named twice"},
		{specs: "c:NoSchedule c-", wantErr: "named twice"},
	} {
		t.Run(tc.specs, func(t *testing.T) {
			var taints []corev1.Taint
			edit, err := parseTaintEdit(strings.Fields(tc.specs))
			if err == nil {
				taints, err = edit.apply(existing, tc.overwrite)
			}
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Fatalf("got error %v, want %q", err, tc.wantErr)
			}
			var got []string
			for _, taint := range taints {
				got = append(got, taint.ToString())
			}
			if diff := cmp.Diff(tc.want, strings.Join(got, " ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
