package quota

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// amounts reads "cpu=1 memory=1Gi", and show writes it.
func amounts(text string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range strings.FieldsSeq(text) {
		name, amount, _ := strings.Cut(pair, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

func show(list corev1.ResourceList) string {
	var pairs []string
	for name, amount := range list {
		pairs = append(pairs, fmt.Sprintf("%s=%s", name, &amount))
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	obj := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

const (
	divided = "placement: {replicaScheduling: {replicaSchedulingType: Divided}}, "
	oneCPU  = "replicaRequirements: {resourceRequest: {cpu: 1}}, "
)

func TestUsage(t *testing.T) {
	for name, c := range map[string]struct{ spec, want string }{
		"no requests":               {"replicas: 2, clusters: [{name: a, replicas: 2}]", ""},
		"not scheduled":             {oneCPU + "replicas: 2", ""},
		"divided counts the shares": {divided + oneCPU + "replicas: 9, clusters: [{name: a, replicas: 1}, {name: b, replicas: 2}]", "cpu=3"},
		"duplicated counts each":    {oneCPU + "replicas: 2, clusters: [{name: a, replicas: 2}, {name: b, replicas: 2}]", "cpu=4"},
		"a stale duplicated share":  {oneCPU + "replicas: 5, clusters: [{name: a, replicas: 2}]", "cpu=5"},
		"a Job that began divided":  {oneCPU + "replicas: 3, clusters: [{name: a, replicas: 1, completions: 4}]", "cpu=1"},
		"a finished share":          {divided + oneCPU + "clusters: [{name: a, replicas: 1}, {name: done, replicas: 2}]", "cpu=1"},
		"an evicted copy":           {oneCPU + "replicas: 2, gracefulEvictionTasks: [{fromCluster: a, replicas: 2}]", ""},
		"a negative request":        {"replicaRequirements: {resourceRequest: {cpu: -1}}, clusters: [{name: a, replicas: 2}]", ""},
		"past 64 bits":              {"replicaRequirements: {resourceRequest: {memory: 5E}}, clusters: [{name: a, replicas: 4}]", "memory=20E"},
		"components on each cluster": {"clusters: [{name: a}, {name: b}], components: [{name: bare, replicas: 7}, " +
			"{name: head, replicas: 1, replicaRequirements: {resourceRequest: {cpu: 500m}}}, " +
			"{name: work, replicas: 3, replicaRequirements: {resourceRequest: {cpu: 1, memory: 1Gi}}}]", "cpu=7 memory=6Gi"},
	} {
		b := parse[binding.Binding](t, "spec: {"+c.spec+"}")
		if got := show(Usage(b, map[string]interpreter.Progress{"done": {Finished: true}})); got != c.want {
			t.Errorf("%s: uses %q, want %q", name, got, c.want)
		}
	}
}

func TestUsageByLimit(t *testing.T) {
	limits := amounts(`cpu=9 requests.cpu=9 requests.memory=9Gi ephemeral-storage=9 hugepages-2Mi=9 requests.example.com/gpu=9
		limits.cpu=9 limits.example.com/gpu=9 pods=9 count/jobs.batch=9 requests.storage=9 gold.storageclass.storage.k8s.io/requests.storage=9`)
	got := show(UsageByLimit(limits, amounts("cpu=1500m memory=2147483648 example.com/gpu=2")))
	if want := "cpu=1500m ephemeral-storage=0 hugepages-2Mi=0 requests.cpu=1500m requests.example.com/gpu=2 requests.memory=2Gi"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
