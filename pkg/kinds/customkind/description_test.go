package customkind

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

func TestADescriptionGivesTheSameRulesElsewhere(t *testing.T) {
	tfJob := schema.GroupVersionKind{Group: "kubeflow.org", Version: "v1", Kind: "TFJob"}
	const version = `subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}, status: {type: object,
		properties: {conditions: {type: array, items: {type: object, properties: {type: {type: string}}}}}}}}}`
	for _, c := range []struct {
		kind    schema.GroupVersionKind
		ours    bool
		scripts []string
	}{
		{kind: widget},
		{kind: widget, scripts: []string{"statusAggregation", "function AggregateStatus(obj) return obj end"}},
		{kind: widget, scripts: []string{"healthInterpretation", "function InterpretHealth() return false end", "retention", "function Retain(_, observed) return observed end"}},
		{kind: tfJob},
		{kind: tfJob, ours: true},
	} {
		r, definition := NewRegistry(), crd(c.kind, version)
		if c.ours {
			definition.Labels = map[string]string{"app.kubernetes.io/managed-by": "flotilla"}
		}
		r.SetDefinition(definition, false)
		r.SetCustomization(customize("mine", c.kind, c.scripts...), false)
		r.SetCustomization(customize("other", deployment, "retention", "function Retain() end"), false)
		var sent Description
		if err := json.Unmarshal(must(json.Marshal(r.Describe(c.kind))), &sent); err != nil || len(sent.Customizations) != 1 {
			t.Fatalf("%v: sent %+v, %v", c, sent, err)
		}

		told := false
		r.Subscribe(func(schema.GroupKind) { told = true })
		for _, body := range []string{"spec: {a: 1}", "status: {observedGeneration: 2, conditions: [{type: Running, status: 'True'}]}"} {
			var results []string
			for _, rules := range []interpreter.Rules{r.Rules(c.kind), sent.Rules()} {
				status, health, err := rules.Reflect(object(c.kind, body))
				retained := must(rules.Retain(object(c.kind, "spec: {a: 2}"), object(c.kind, body)))
				results = append(results, string(must(json.Marshal([]any{status, must(health, err), retained}))))
			}
			if results[0] != results[1] {
				t.Errorf("%v: the hub gives %s, and the agent %s", c, results[0], results[1])
			}
		}
		if r.SetDefinition(definition, true); !told {
			t.Errorf("%v: no word of a change", c)
		}
	}
}
