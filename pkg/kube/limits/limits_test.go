package limits

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// inProtobuf encodes a Deployment, and then writes a text of 12 characters in place of each 123456789012.
func inProtobuf(t *testing.T, text string, edit func(*corev1.Container)) string {
	t.Helper()
	web := &appsv1.Deployment{}
	web.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
	web.Spec.Template.Spec.Containers = make([]corev1.Container, 1)
	edit(&web.Spec.Template.Spec.Containers[0])
	encoded, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), web)
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.ReplaceAll(encoded, []byte("123456789012"), []byte(text)))
}

func TestBodiesThatWouldBeCostlyToDecode(t *testing.T) {
	const (
		asJSON, asYAML, asProtobuf = "application/json", "application/yaml", "application/vnd.kubernetes.protobuf"
		apply, patch               = "application/apply-patch+yaml", "application/json-patch+json"
		quantity, deep             = "is a quantity of more than", "nested more than 200"
		requests                   = "/spec/containers/0/resources/requests"
	)
	pod := func(container string) string { return `{"spec":{"containers":[{` + container + `}]}}` }
	cpu := func(amount string) string { return pod(`"resources":{"requests":{"cpu":` + amount + `}}`) }
	requesting := func(c *corev1.Container) {
		c.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("123456789012")}
	}
	for name, c := range map[string]struct{ mediaType, body, rejection string }{
		"an ordinary amount":         {asJSON, cpu(`"1e3"`), ""},
		"a tiny amount":              {asJSON, cpu(`"1e-999999999"`), "spec.containers.*.resources.requests.cpu " + quantity},
		"a huge one":                 {"", cpu(`" +1E+999999999"`), quantity},
		"as a number":                {asJSON, cpu(`1e-999999999`), quantity},
		"escaped":                    {asJSON, cpu(`"1\u0065-999999999"`), quantity},
		"of many digits":             {asJSON, cpu(`"` + strings.Repeat("9", 65) + `"`), quantity},
		"behind a repeated key":      {asJSON, cpu(`"1e-999999999","cpu":"1"`), quantity},
		"in an embedded struct":      {asJSON, `{"spec":{"volumes":[{"emptyDir":{"sizeLimit":"1e-999999999"}}]}}`, quantity},
		"in a quota":                 {asJSON, `{"spec":{"hard":{"pods":"1e-999999999"}}}`, quantity},
		"a commit that looks alike":  {asJSON, pod(`"name":"1e234567","env":[{"value":"1e234567"}]`), ""},
		"in YAML":                    {asYAML, `spec: {hard: {cpu: "1e-999999999"}}`, quantity},
		"through an alias":           {apply, "a: &a '1e-999999999'\nspec: {hard: {cpu: *a}}", quantity},
		"aliases of a long text":     {apply, "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]", "aliases expand"},
		"in protobuf":                {asProtobuf, inProtobuf(t, "1e-999999999", requesting), quantity},
		"an ordinary one in that":    {asProtobuf, inProtobuf(t, "100000000000", requesting), ""},
		"a name in that":             {asProtobuf, inProtobuf(t, "1e-999999999", func(c *corev1.Container) { c.Name = "123456789012" }), ""},
		"added by a patch":           {patch, `[{"op":"add","path":"` + requests + `","value":{"cpu":"1e-999999999"}}]`, quantity},
		"copied from an annotation":  {patch, `[{"op":"copy","from":"/metadata/annotations/a","path":"` + requests + `/cpu"}]`, "holds quantities"},
		"moved in with its parent":   {patch, `[{"op":"move","from":"/x","path":"/spec/containers/0"}]`, "holds quantities"},
		"containers that swap":       {patch, `[{"op":"move","from":"/spec/containers/1","path":"/spec/containers/0"}]`, ""},
		"a limit copied to requests": {patch, `[{"op":"copy","from":"/spec/containers/0/resources/limits","path":"` + requests + `"}]`, ""},
		"as deep as allowed":         {asJSON, nested(MaxDepth), ""},
		"deeper":                     {asJSON, nested(MaxDepth + 1), deep},
		"deeper in YAML":             {asYAML, "a: " + nested(MaxDepth), deep},
		"brackets in a string":       {asJSON, `{"a":"\"` + nested(MaxDepth+1) + `"}`, ""},
		"broken JSON":                {asJSON, `{"a":[1,`, ""},
	} {
		if err := CheckBody(c.mediaType, []byte(c.body)); (err == nil) != (c.rejection == "") || err != nil && !strings.Contains(err.Error(), c.rejection) {
			t.Errorf("%s: got %v, want %q", name, err, c.rejection)
		}
	}
}

func TestOnlyWhatCannotBeListedIsCutOff(t *testing.T) {
	for depth, want := range map[int]int{MaxDepth + 1: MaxDepth + 2, 999: 1000, 9999: 1000} {
		text, cut := Readable([]byte(`{"a":` + nested(depth) + `,"b":` + nested(depth) + `,"c":"[kept"}`))
		var read map[string]any
		if err := json.Unmarshal(text, &read); err != nil || Depth(read) != want || cut != (depth > want) || read["c"] != "[kept" {
			t.Errorf("at depth %d: got depth %d, cut %t and error %v", depth, Depth(read), cut, err)
		}
	}
}

func TestSharedMemoryIsNotAdded(t *testing.T) {
	large := map[string]any{"text": strings.Repeat("x", 1<<20), "items": make([]any, 1<<15)}
	before := map[string]any{"large": large}
	if shared, whole := AddedSize(map[string]any{"large": large, "a": "b"}, before), AddedSize(before, nil); shared > 1<<10 || whole < 2<<20 {
		t.Errorf("got %d bytes with the large part shared, and %d without", shared, whole)
	}
}
