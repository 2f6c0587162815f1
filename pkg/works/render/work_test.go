package render

import (
	"strings"
	"testing"

	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

func TestACopyLosesWhatAGitOpsToolTracksItBy(t *testing.T) {
	const (
		label, annotation = "kustomize.toolkit.fluxcd.io/name", "argocd.argoproj.io/tracking-id"
		metadata          = `metadata: {namespace: default, name: nginx, uid: t1, labels: {` + label + `: x, app: x}, annotations: {` + annotation + `: x}}`
	)
	for kind, keepsLabel := range map[string]bool{`apiVersion: v1, kind: ConfigMap`: false, `apiVersion: example.com/v1, kind: Database`: true} {
		copied := manifestOf(byCluster(overriddenBy(t, "{"+kind+", "+metadata+"}"))["m1"])
		labels, annotations := copied.GetLabels(), copied.GetAnnotations()
		if labels["app"] != "x" || (labels[label] != "") != keepsLabel || annotations[annotation] != "" {
			t.Errorf("%s has the labels %v and the annotations %v", kind, labels, annotations)
		}
	}
}

func TestProtectionFromAnOverrideOutlastsTheTemplate(t *testing.T) {
	const label = `{resourcetemplate.karmada.io/deletion-protected: Always}`
	for name, test := range map[string]struct {
		in       Input
		outlasts bool
	}{
		"an override's":  {overriddenBy(t, plainPod, `labelsOverrider: [{operator: add, value: `+label+`}]`), true},
		"the template's": {overriddenBy(t, strings.Replace(plainPod, "uid: t1", "uid: t1, labels: "+label, 1)), false},
	} {
		if holds := deletion.Of(manifestOf(byCluster(test.in)["m1"])); !holds.Protected || holds.ProtectedOnMember != test.outlasts {
			t.Errorf("%s: got %+v", name, holds)
		}
	}
}
