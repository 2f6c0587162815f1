package inert

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/yaml"
)

const (
	claim      = `labels: {clusterpropagationpolicy.karmada.io/permanent-id: id}`
	onHub      = `annotations: {flotilla.dev/on-hub: "true"}`
	remembered = `annotations: {flotilla.dev/claimed: "true"}`

	threeHooks = `webhooks: [{name: url, clientConfig: {url: "https://example.com"}}, {name: inside, clientConfig: {service: {namespace: a, name: inside}}},
		{name: outside, clientConfig: {service: {namespace: a, name: outside}}}]`
	byURL     = `conversion: {strategy: Webhook, webhook: {clientConfig: {url: "https://example.com"}}}`
	byService = `conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: a, name: inside}}}}`
)

func parse[T any](t *testing.T, body string) *T {
	t.Helper()
	obj := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+body+"}"), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func outside(service types.NamespacedName) bool { return service.Name == "outside" }

func TestClaimedAndUnreachableObjectsAreMarkedInert(t *testing.T) {
	binding, api, crd := parse[rbacv1.RoleBinding], parse[apiregistrationv1.APIService], parse[apiextensionsv1.CustomResourceDefinition]
	claimed, inert := Marks{Claimed: true}, Marks{Claimed: true, Reason: "Claimed"}
	for name, test := range map[string]struct {
		kind     schema.GroupKind
		obj, old metav1.Object
		want     Marks
	}{
		"no claim":                   {ClusterRoleBinding, binding(t, ``), nil, Marks{}},
		"a claim":                    {ClusterRoleBinding, binding(t, `metadata: {`+claim+`}`), nil, inert},
		"a claim being removed":      {ClusterRoleBinding, binding(t, ``), binding(t, `metadata: {`+claim+`}`), inert},
		"its memory being removed":   {ClusterRoleBinding, binding(t, ``), binding(t, `metadata: {`+remembered+`}`), inert},
		"on the hub too":             {ClusterRoleBinding, binding(t, `metadata: {`+claim+`, `+onHub+`}`), nil, claimed},
		"kept on the hub since":      {ClusterRoleBinding, binding(t, `metadata: {labels: {karmada.io/system: "true"}, `+remembered+`}`), nil, claimed},
		"the hub's own, once taken":  {ClusterRoleBinding, binding(t, `metadata: {name: "system:discovery", `+claim+`}`), nil, Marks{}},
		"a tenant's binding":         {RoleBinding, binding(t, `metadata: {namespace: shop, `+claim+`}`), nil, Marks{}},
		"a binding in kube-system":   {RoleBinding, binding(t, `metadata: {namespace: kube-system, `+claim+`}`), nil, inert},
		"an API that members serve":  {APIService, api(t, `spec: {service: {namespace: a, name: inside}}`), nil, Marks{Reason: "Unreachable"}},
		"an API outside":             {APIService, api(t, `spec: {service: {namespace: a, name: outside}}`), nil, Marks{External: "a/outside"}},
		"an API that nothing serves": {APIService, api(t, ``), nil, Marks{Reason: "Unreachable"}},
		"an API of the hub's":        {APIService, api(t, `metadata: {labels: {kube-aggregator.kubernetes.io/automanaged: "true"}}`), nil, Marks{}},
		"a forged reach": {
			APIService, api(t, `metadata: {annotations: {flotilla.dev/external-services: a/inside}}, spec: {service: {namespace: a, name: inside}}`),
			nil, Marks{Reason: "Unreachable"},
		},
		"a CRD with no webhook": {Definition, crd(t, `metadata: {`+claim+`}`), nil, claimed},
		"a CRD with one":        {Definition, crd(t, `metadata: {`+claim+`}, spec: {`+byURL+`}`), nil, inert},
	} {
		if got := DesiredMarks(test.kind, test.obj, test.old, outside); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestOnlyUnreachableWebhooksAreDeactivated(t *testing.T) {
	for metadata, want := range map[string]string{``: "url outside", claim: "", remembered: "", claim + ", " + onHub: "url outside"} {
		config := parse[admissionv1.MutatingWebhookConfiguration](t, `metadata: {`+metadata+`}, `+threeHooks)
		DesiredMarks(MutatingWebhooks, config, nil, outside).SetOn(config)
		Deactivate(config)
		var names []string
		for _, hook := range config.Webhooks {
			names = append(names, hook.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", metadata, got, want)
		}
	}
}

func TestWrittenIn(t *testing.T) {
	const versions = `group: g, versions: [{name: old}, {name: new, storage: true}]`
	for _, test := range []struct{ crd, written, want string }{
		{`spec: {` + versions + `}`, "", ""},
		{`spec: {` + versions + `, ` + byURL + `}`, "", ""},
		{`spec: {` + versions + `, ` + byService + `}`, "g/old", "g/old"},
		{`metadata: {` + claim + `}, spec: {` + versions + `, ` + byURL + `}`, "", "g/new"},
		{`spec: {` + versions + `}`, "g/new", ""},
		{`spec: {` + versions + `}`, "g/old", "held"},
	} {
		got, err := WrittenIn(parse[apiextensionsv1.CustomResourceDefinition](t, test.crd),
			&metav1.ObjectMeta{Annotations: map[string]string{"flotilla.dev/written-in": test.written}})
		if err != nil {
			got = "held"
		}
		if got != test.want {
			t.Errorf("%s, written in %q: got %q, want %q", test.crd, test.written, got, test.want)
		}
	}
}

func TestAsWrittenKeepsASchemaThatAllVersionsShare(t *testing.T) {
	for second, kept := range map[string]bool{"string": true, "integer": false} {
		version := func(kind string) string {
			return `{schema: {openAPIV3Schema: {properties: {size: {type: ` + kind + `}}}}}`
		}
		crd := parse[apiextensionsv1.CustomResourceDefinition](t, `spec: {`+byService+`, versions: [`+version("string")+`, `+version(second)+`]}`)
		served := AsWritten(crd)
		if got := served.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties != nil; got != kept {
			t.Errorf("beside %s, the schema is kept: %t", second, got)
		}
		if !IsAsWritten(served) || IsAsWritten(crd) || crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties == nil {
			t.Errorf("beside %s, the stored CRD was changed or cannot be told from the served one", second)
		}
	}
}
