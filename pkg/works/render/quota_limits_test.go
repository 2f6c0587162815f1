package render

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

func TestOwnOverridesCannotOutgrowAQuota(t *testing.T) {
	const (
		metered = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: nginx, uid: t1},
			spec: {replicas: 3, template: {spec: {containers: [{name: web, resources: {requests: {cpu: 100m}}}]}}}}`
		pod = "/spec/template/spec"
	)
	set := func(namespace, path, value string) *override.Policy {
		patch := policyv1alpha1.PlaintextOverrider{Operator: policyv1alpha1.OperatorAdd, Path: path, Value: apiextensionsv1.JSON{Raw: []byte(value)}}
		policy := &override.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "o"}}
		policy.Spec.Overriders.Plaintext = []policyv1alpha1.PlaintextOverrider{patch}
		return policy
	}
	own := func(path, value string) []*override.Policy { return []*override.Policy{set("default", path, value)} }
	wide := set("", "/spec/replicas", "5")
	for name, c := range map[string]struct {
		overrides []*override.Policy
		unlimited bool
		held      string
	}{
		"more replicas":                 {overrides: own("/spec/replicas", "3"), held: "OverridePolicy default/o: the copy would request 300m of cpu in place of 200m"},
		"more replicas, as a float":     {overrides: own("/spec/replicas", "3.0"), held: "300m of cpu"},
		"a larger request":              {overrides: own(pod+"/containers/0/resources/requests/cpu", "1"), held: "2 of cpu"},
		"a limit in place of a request": {overrides: own(pod+"/containers/0/resources", `{"limits":{"cpu":"1"}}`), held: "2 of cpu"},
		"a sidecar":                     {overrides: own(pod+"/containers/-", `{"resources":{"requests":{"cpu":"1m"}}}`), held: "202m of cpu"},
		"the pod's own requests":        {overrides: own(pod+"/resources", `{"requests":{"cpu":"4"}}`), held: "8 of cpu"},
		"an amount that cannot be read": {overrides: own(pod+"/containers/0/resources/requests/cpu", `"1e999999999"`), held: "cannot be counted"},
		"more than the administrator's": {overrides: append(own("/spec/replicas", "6"), wide), held: "600m of cpu in place of 500m"},
		"fewer replicas that are larger": {
			overrides: append(own("/spec/replicas", "1"), own(pod+"/containers/0/resources/requests/cpu", `"200m"`)...), held: "each replica would request 200m",
		},
		"fewer replicas":                 {overrides: own("/spec/replicas", "1")},
		"a resource with no limit":       {overrides: own(pod+"/containers/0/resources/requests/memory", `"1Gi"`)},
		"no quota":                       {overrides: own("/spec/replicas", "30"), unlimited: true},
		"the administrator's":            {overrides: []*override.Policy{wide}},
		"an image after administrator's": {overrides: append(own(pod+"/containers/0/image", `"v2"`), wide)},
	} {
		in := divided(t)
		in.Content, in.Overrides = unbound(t, metered).Content, c.overrides
		binding.Accept(in.Binding, in.Content)
		if !c.unlimited {
			in.Limited = []corev1.ResourceName{corev1.ResourceCPU}
		}
		reason := byCluster(in)["m2"].Annotations[flotillav1alpha1.HeldAnnotation]
		if !strings.Contains(reason, c.held) || (c.held != "") != override.IsFailure(reason) || c.held == "" && reason != "" {
			t.Errorf("%s: held for %q, want %q", name, reason, c.held)
		}
	}
}

func TestNoBindingSendsWhatStaysOnTheHub(t *testing.T) {
	in := divided(t)
	in.Content.Template.SetLabels(map[string]string{clusterv1alpha1.SystemLabel: "true"})
	if got := orders(in); got["m1"] != "hold" || got["m2"] != "hold" {
		t.Errorf("got %v, want both held", got)
	}
}
