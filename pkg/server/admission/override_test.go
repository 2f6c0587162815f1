package admission

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const overrideHead = "{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: o, namespace: shop}, spec: "

func TestOverrideValidation(t *testing.T) {
	const at = "spec.overriders."
	for _, tc := range []struct{ spec, refused, warned string }{
		{spec: `{overrideRules: [{overriders: {plaintext: [{path: /a~1b/-, operator: add, value: {a: 1}}]}}], overriders: {}}`},
		{spec: `{overrideRules: [{overriders: {}}], targetCluster: {}}`, refused: "spec.overrideRules"},
		{spec: `{overrideRules: [` + strings.Repeat("{},", maxOverrideRules+1) + `]}`, refused: "spec.overrideRules"},
		{spec: `{overriders: {plaintext: [` + strings.Repeat("{},", maxOverrideOperations+1) + `]}}`, refused: "spec.overriders"},
		{spec: `{resourceSelectors: [{apiVersion: v1, kind: Pod, namespace: other}]}`, refused: "spec.resourceSelectors[0].namespace"},
		{spec: `{overrideRules: [{targetCluster: {fieldSelector: {matchExpressions: [{key: rack, operator: In, values: [a]}]}}}]}`,
			refused: "spec.overrideRules[0].targetCluster.fieldSelector.matchExpressions[0].key"},
		{spec: `{overriders: {plaintext: [{path: spec, operator: remove}]}}`, refused: at + "plaintext[0].path"},
		{spec: `{overriders: {plaintext: [{path: /a~b, operator: remove}]}}`, refused: at + "plaintext[0].path"},
		{spec: `{overriders: {plaintext: [{path: /metadata/name, operator: replace, value: b}]}}`, refused: at + "plaintext[0].path"},
		{spec: `{overriders: {imageOverrider: [{predicate: {path: image}}]}}`, refused: at + "imageOverrider[0].predicate.path"},
		{spec: `{overriders: {labelsOverrider: [{operator: add, value: {a: "b c"}}]}}`, refused: at + "labelsOverrider[0].value[a]"},
		{spec: `{overriders: {labelsOverrider: [{operator: remove, value: {a: "b c"}}]}}`},
		{spec: `{overriders: {annotationsOverrider: [{operator: add, value: {"a b": c}}]}}`, refused: at + "annotationsOverrider[0].value"},
		{spec: `{overriders: {fieldOverrider: [{fieldPath: /a}]}}`, refused: at + "fieldOverrider[0]"},
		{spec: `{overriders: {fieldOverrider: [{fieldPath: /a, json: [{subPath: /a, operator: remove}], yaml: [{}]}]}}`, refused: at + "fieldOverrider[0].yaml"},
		{spec: `{overriders: {fieldOverrider: [{fieldPath: /a, yaml: [{subPath: /a, operator: add}, {subPath: /a, operator: remove, value: 0}]}]}}`,
			refused: at + "fieldOverrider[0].yaml[0].value " + at + "fieldOverrider[0].yaml[1].value"},
		{spec: `{overriders: {imageOverrider: [{component: Tag, operator: replace, value: ":v2"}]}}`, warned: "neither a tag nor a digest"},
		{spec: `{overriders: {plaintext: [{path: /metadata/finalizers, operator: add, value: [a]}]}}`, warned: "no metadata but"},
		{spec: `{overriders: {plaintext: [{path: /spec/a, operator: add}]}}`, warned: "becomes null"},
		{spec: `{resourceSelectors: [{apiVersion: v1, kind: Missing}]}`, warned: "does not serve"},
	} {
		said, err := write(t, parse(t, overrideHead+tc.spec+"}"), nil, "")
		expect(t, err, tc.refused)
		if text := strings.Join(said, "\n"); !strings.Contains(text, tc.warned) || tc.warned == "" && text != "" {
			t.Errorf("%.100s: warned %q, want %q", tc.spec, text, tc.warned)
		}
	}
}

func TestOverrideDefaults(t *testing.T) {
	const rest = `overriders: {plaintext: [{path: /spec/paused, operator: add, value: false}]}}}`
	got := stored(t, overrideHead+`{resourceSelectors: [{apiVersion: v1, kind: Pod}], `+rest)
	want := parse(t, overrideHead+`{resourceSelectors: [{apiVersion: v1, kind: Pod, namespace: shop}], `+rest)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
