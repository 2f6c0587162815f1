package admission

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

const pods = "resourceSelectors: [{apiVersion: v1, kind: Pod}]"

func policy(spec string) string {
	return "{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {namespace: shop, name: p}, spec: {" + spec + "}}"
}

func clusterPolicy(spec string) string {
	return "{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterPropagationPolicy, metadata: {name: p}, spec: {" + spec + "}}"
}

func TestPolicyDefaultsChangeNothingElse(t *testing.T) {
	for given, want := range map[string]string{
		policy(pods + ", propagateDeps: false"): policy("resourceSelectors: [{apiVersion: v1, kind: Pod, namespace: shop}], propagateDeps: false"),
		clusterPolicy(pods):                     clusterPolicy(pods),
		clusterPolicy(pods + ", placement: {spreadConstraints: [{maxGroups: 0}, {spreadByLabel: a}], replicaScheduling: {replicaSchedulingType: Divided}}"): clusterPolicy(pods +
			", placement: {spreadConstraints: [{maxGroups: 0, minGroups: 1, spreadByField: cluster}, {spreadByLabel: a, minGroups: 1}]," +
			" replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}}"),
		clusterPolicy("resourceSelectors: [{apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceImport}], failover: {application: {purgeMode: Gracefully}}"): clusterPolicy(
			"resourceSelectors: [{apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceImport}], propagateDeps: true," +
				" failover: {application: {purgeMode: Gracefully, gracePeriodSeconds: 600}}"),
	} {
		first := stored(t, given)
		if diff := cmp.Diff(parse(t, want).Object["spec"], first.Object["spec"]); diff != "" {
			t.Error(diff)
		}
		replaced := parse(t, given)
		_, err := write(t, replaced, first, "")
		expect(t, err, "")
		if diff := cmp.Diff(first, replaced); diff != "" {
			t.Errorf("replacing with the same manifest: %s", diff)
		}
	}
}

func TestPolicyIdentity(t *testing.T) {
	for text, keys := range map[string]struct{ id, finalizer string }{
		policy(pods):        {policyv1alpha1.IDLabel, policyv1alpha1.Finalizer},
		clusterPolicy(pods): {policyv1alpha1.ClusterIDLabel, policyv1alpha1.ClusterFinalizer},
	} {
		first := stored(t, text)
		copied := first.DeepCopy()
		_, err := write(t, copied, nil, "")
		expect(t, err, "")
		if id := first.GetLabels()[keys.id]; id == "" || id == copied.GetLabels()[keys.id] || !cmp.Equal(copied.GetFinalizers(), []string{keys.finalizer}) {
			t.Errorf("created %v, and from it %v", first, copied)
		}
		_, err = write(t, copied, first, "")
		expect(t, err, "metadata.labels["+keys.id+"]")

		// A policy that today's rules reject can still be deleted.
		first.Object["spec"].(map[string]any)["activationPreference"] = "Lazy"
		first.SetDeletionTimestamp(new(metav1.Now()))
		released := first.DeepCopy()
		released.SetFinalizers(nil)
		if _, err := write(t, released, first, ""); err != nil || len(released.GetFinalizers()) > 0 {
			t.Errorf("removing the finalizer: %v, %v", err, released.GetFinalizers())
		}
	}
}

func TestPolicyValidation(t *testing.T) {
	many := func(item string, n int) string { return "[" + strings.Repeat(item+", ", n) + item + "]" }
	for spec, want := range map[string]string{
		"resourceSelectors: [{apiVersion: a/b/c, kind: '*'}, {apiVersion: apps/, kind: Pod}]":    "spec.resourceSelectors[0].apiVersion spec.resourceSelectors[0].kind spec.resourceSelectors[1].apiVersion",
		"resourceSelectors: [{apiVersion: v1, kind: Pod, namespace: bank}]":                      "spec.resourceSelectors[0].namespace",
		"resourceSelectors: [{apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {a: _}}}]": "spec.resourceSelectors[0].labelSelector.matchLabels",
		"resourceSelectors: " + many("{apiVersion: v1, kind: Pod}", maxResourceSelectors):        "spec.resourceSelectors",
		"resourceSelectors: 7":        "spec",
		pods + ", preemption: Always": "spec.resourceSelectors[0].name",
		pods + ", suspension: {dispatching: true, dispatchingOnClusters: {clusterNames: [a]}}":  "spec.suspension.dispatchingOnClusters.clusterNames",
		pods + ", suspension: {dispatching: false, dispatchingOnClusters: {clusterNames: [a]}}": "",
		pods + ", activationPreference: Lazy, dependentOverrides: [a]":                          "",
		pods + ", failover: {application: {purgeMode: Never, gracePeriodSeconds: 1, decisionConditions: {tolerationSeconds: -1}}}": "spec.propagateDeps " +
			"spec.failover.application.decisionConditions.tolerationSeconds spec.failover.application.gracePeriodSeconds",
		pods + ", propagateDeps: true, failover: {application: {purgeMode: Graciously, gracePeriodSeconds: 0}}": "spec.failover.application.gracePeriodSeconds",
		pods + ", failover: {cluster: {statePreservation: {rules: [{aliasLabelName: _}]}}}":                     "spec.failover.cluster.statePreservation.rules[0].aliasLabelName",
	} {
		_, err := write(t, parse(t, policy(spec)), nil, "")
		expect(t, err, want)
	}

	// Paths are below spec.placement.
	for placement, want := range map[string]string{
		"clusterAffinity: {fieldSelector: {matchExpressions: [{key: name, operator: Gt}, {key: zone, operator: In, values: [a]}]}}": "clusterAffinity.fieldSelector.matchExpressions[0].key " +
			"clusterAffinity.fieldSelector.matchExpressions[0].operator",
		"clusterAffinity: {exclude: " + many("a", maxClusterNames) + "}":                                   "clusterAffinity.exclude",
		"clusterAffinity: {}, clusterAffinities: [{affinityName: a}, {affinityName: a}]":                   "clusterAffinities clusterAffinities[1].affinityName",
		"clusterAffinities: [{affinityName: a, overflowAffinities: [{affinityName: a}]}]":                  "clusterAffinities[0].overflowAffinities clusterAffinities[0].overflowAffinities clusterAffinities[0].overflowAffinities[0].affinityName",
		"clusterAffinities: " + many("{}", maxAffinityTerms):                                               "clusterAffinities",
		"clusterAffinities: [{affinityName: a, overflowAffinities: " + many("{}", maxAffinityTerms) + "}]": "clusterAffinities[0].overflowAffinities",
		"clusterTolerations: [{operator: Exists}, {key: a, value: b, effect: NoSchedule}]":                 "",
		"clusterTolerations: [{key: a, operator: Lt}, {value: b}, {key: a, effect: Never}]":                "clusterTolerations[0].operator clusterTolerations[1].key clusterTolerations[2].effect",
		"spreadConstraints: [{spreadByLabel: a}, {spreadByLabel: b, minGroups: 2}]":                        "",
		"spreadConstraints: [{spreadByField: region}]":                                                     "spreadConstraints",
		"spreadConstraints: [{}, {}, {spreadByLabel: a}, {spreadByLabel: a}]":                              "spreadConstraints[1].spreadByField spreadConstraints[3].spreadByLabel",
		"spreadConstraints: [{spreadByField: zone, spreadByLabel: a}]":                                     "spreadConstraints[0].spreadByLabel",
		"spreadConstraints: [{minGroups: 3, maxGroups: 2}, {spreadByLabel: a, minGroups: -1}]":             "spreadConstraints[0].maxGroups spreadConstraints[1].minGroups",
		"spreadConstraints: " + many("{}", maxSpreadConstraints):                                           "spreadConstraints",
		"replicaScheduling: {replicaDivisionPreference: Aggregated}":                                       "",
		"replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}":                        "",
		"replicaScheduling: {weightPreference: {staticWeightList: " + many("{}", maxStaticWeights) + "}}":  "replicaScheduling.weightPreference.staticWeightList",
		"workloadAffinity: {affinity: {groupByLabelKey: a}, antiAffinity: {groupByLabelKey: a}}":           "workloadAffinity.antiAffinity.groupByLabelKey",
	} {
		var paths []string
		for path := range strings.FieldsSeq(want) {
			paths = append(paths, "spec.placement."+path)
		}
		_, err := write(t, parse(t, clusterPolicy(pods+", placement: {"+placement+"}")), nil, "")
		expect(t, err, strings.Join(paths, " "))
	}

	_, err := write(t, parse(t, policy(pods+", schedulerName: b")), stored(t, policy(pods+", schedulerName: a")), "")
	expect(t, err, "spec.schedulerName")

	for value, want := range map[string]string{"least-advanced": "", "sum": "metadata.annotations[flotilla.dev/status-counts]"} {
		annotated := parse(t, policy(pods))
		annotated.SetAnnotations(map[string]string{"flotilla.dev/status-counts": value})
		_, err := write(t, annotated, stored(t, policy(pods)), "")
		expect(t, err, want)
	}
}

func TestPolicyWarnings(t *testing.T) {
	for spec, want := range map[string][]string{
		pods + ", conflictResolution: Overwrite, preserveResourcesOnDeletion: true, suspension: {dispatching: true}":                                                nil,
		"resourceSelectors: [{apiVersion: v1, kind: Missing}, {apiVersion: v1, kind: Missing, name: a}]":                                                            {"[0]: the hub does not serve kind Missing in v1"},
		"resourceSelectors: [{apiVersion: v1, kind: Event}, {apiVersion: v1, kind: Pod, namespace: kube-system}]":                                                   {"kind Event in v1 are never", "[1]: objects in namespace kube-system"},
		"resourceSelectors: [{apiVersion: v1, kind: Pod, name: a}], preemption: Always, propagateDeps: true, association: true, failover: {}, schedulePriority: {}": nil,
		"resourceSelectors: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding}]":                                                                 {"no longer acts on the hub"},
		"resourceSelectors: [{apiVersion: v1, kind: Service, namespace: default, name: kubernetes}]":                                                                {"for itself"},
		"resourceSelectors: [{apiVersion: v1, kind: Pod}], association: true":                                                                                       {"spec.association"},
	} {
		said, err := write(t, parse(t, clusterPolicy(spec)), nil, "")
		expect(t, err, "")
		expectWarnings(t, said, want...)
	}
}
