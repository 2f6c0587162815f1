package admission

import (
	"strings"
	"testing"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

func quotaText(metadata, spec string) string {
	return "{apiVersion: policy.karmada.io/v1alpha1, kind: FederatedResourceQuota, metadata: {" + metadata + "}, spec: {" + spec + "}}"
}

func TestQuotaRefusals(t *testing.T) {
	const named, one = "namespace: shop, name: budget", "overall: {cpu: 1}, staticAssignments: "
	for _, c := range []struct{ metadata, spec, want string }{
		{"name: " + strings.Repeat("a", 63), "overall: {cpu: 0, memory: 1e12}", ""},
		{"name: " + strings.Repeat("a", 64), "overall: {cpu: 1}", "metadata.name"},
		{named, "overall: {cpu: -1, 'a b': 1}", "spec.overall[a b] spec.overall[cpu]"},
		{named, "overall: {cpu: '1e1.5', memory: '1e-2000000000'}", "spec.overall[cpu] spec.overall[memory]"},
		{named, one + "[{clusterName: a, hard: {cpu: 600m}}, {clusterName: b, hard: {cpu: 401m}}]", "spec.overall[cpu]"},
		{named, one + "[{clusterName: a, hard: {memory: 1}}]", "spec.staticAssignments[0].hard[memory]"},
		{named, one + "[{clusterName: a, hard: {cpu: -1}}]", "spec.staticAssignments[0].hard[cpu]"},
		{named, one + "[{clusterName: a}, {clusterName: a}, {clusterName: B}]", "spec.staticAssignments[1].clusterName spec.staticAssignments[2].clusterName"},
		{named, one + "[" + strings.Repeat("{clusterName: a},", maxQuotaAssignments+1) + "]", "spec.staticAssignments"},
		{"namespace: kube-system, name: budget", one + "[{clusterName: a}]", "spec.staticAssignments"},
	} {
		_, err := write(t, parse(t, quotaText(c.metadata, c.spec)), nil, "")
		expect(t, err, c.want)
	}
}

func TestAQuotaGetsItsFinalizerAndWarnsOfWhatIsNotCounted(t *testing.T) {
	obj := parse(t, quotaText("name: budget", "overall: {cpu: 1, requests.memory: 1Gi, limits.cpu: 2, pods: 3}"))
	said, err := write(t, obj, nil, "")
	expect(t, err, "")
	expectWarnings(t, said, "spec.overall[limits.cpu]: not enforced", "spec.overall[pods]: not enforced")
	if got := obj.GetFinalizers(); len(got) != 1 || got[0] != flotillav1alpha1.QuotaFinalizer {
		t.Errorf("finalizers are %v", got)
	}
}
