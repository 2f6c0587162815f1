package admission

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

func cluster(spec string) string {
	return "{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: m1}, spec: {" + spec + "}}"
}

func TestClusterDefaults(t *testing.T) {
	const manifest = "zone: a, taints: [{key: a, effect: NoExecute}, {key: a, effect: NoSchedule}]"
	created := stored(t, cluster(manifest))
	spec, err := specOf[clusterv1alpha1.ClusterSpec](created)
	if err != nil {
		t.Fatal(err)
	}
	if spec.Zone != "" || !cmp.Equal(spec.Zones, []string{"a"}) || spec.Taints[0].TimeAdded == nil || spec.Taints[1].TimeAdded != nil ||
		len(spec.ResourceModels) != 9 || spec.ResourceModels[8].Ranges[1].Min.String() != "1Ti" ||
		!cmp.Equal(created.GetFinalizers(), []string{clusterv1alpha1.Finalizer}) {
		t.Errorf("got %v", created)
	}

	old := stored(t, cluster("id: x, zone: a, taints: [{key: a, effect: NoExecute, timeAdded: '2020-01-01T00:00:00Z'}, {key: a, effect: NoSchedule}]"))
	// As kubectl replace sends it, and as kubectl apply merges it.
	for _, again := range []string{manifest, manifest + ", id: x, zones: [a]"} {
		obj := parse(t, cluster(again))
		said, err := write(t, obj, old, "")
		expect(t, err, "")
		expectWarnings(t, said)
		if diff := cmp.Diff(old, obj); diff != "" {
			t.Error(diff)
		}
	}
	_, err = write(t, parse(t, cluster("id: z")), old, "")
	expect(t, err, "spec.id")
}

func TestClusterValidation(t *testing.T) {
	const low = "{grade: 0, ranges: [{name: cpu, min: 0, max: 1}]}"
	for spec, want := range map[string]string{
		"apiEndpoint: 'https://[::1]:6443/k8s', proxyURL: 'socks5://me:secret@proxy.example:1'": "",
		"apiEndpoint: 'api.example:6443'": "spec.apiEndpoint",
		"apiEndpoint: 'https://me:secret@api.example', proxyURL: 'ftp://me:secret@a.example'": "spec.apiEndpoint spec.proxyURL",
		"apiEndpoint: 'https://api.example?secret'":                                           "spec.apiEndpoint",
		"provider: a b, region: _, zones: ['', a/b]":                                          "spec.provider spec.region spec.zones[0] spec.zones[1]",
		"zone: a, zones: [b]": "spec.zone",
		"taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}, {key: _, effect: x}]": "spec.taints[1] spec.taints[2].key spec.taints[2].effect",
		"resourceModels: [{grade: 1, ranges: [{name: cpu, min: 1000m, max: 2}]}, " + low + "]":                "",
		"resourceModels: [" + low + ", " + low + "]":                                                          "spec.resourceModels[1].grade",
		"resourceModels: [" + low + ", {grade: 1, ranges: [{name: cpu, min: 2, max: 2}]}]":                    "spec.resourceModels[1].ranges[0].max spec.resourceModels[1].ranges[0].min",
		"resourceModels: [" + low + ", {grade: 1, ranges: [{name: memory, min: 1, max: 2}]}]":                 "spec.resourceModels[1].ranges[0].name",
	} {
		_, err := write(t, parse(t, cluster(spec)), nil, "")
		expect(t, err, want)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the refusal quotes a credential: %v", err)
		}
	}
	for name, want := range map[string]string{strings.Repeat("a", 48): "", strings.Repeat("a", 49): "metadata.name", "a.b": "metadata.name"} {
		obj := parse(t, cluster(""))
		obj.SetName(name)
		_, err := write(t, obj, nil, "")
		expect(t, err, want)
	}
}

func TestAPullClusterGetsNoWarning(t *testing.T) {
	said, _ := write(t, parse(t, cluster("syncMode: Pull")), nil, "")
	expectWarnings(t, said)
}

func TestAConditionGetsAReason(t *testing.T) {
	obj := parse(t, "{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, status: {conditions: [{reason: ''}, {reason: Mine}]}}")
	_, err := write(t, obj, obj.DeepCopy(), "status")
	expect(t, err, "")
	if got := fmt.Sprint(obj.Object["status"]); got != "map[conditions:[map[reason:Unspecified] map[reason:Mine]]]" {
		t.Errorf("stored %s", got)
	}
}
