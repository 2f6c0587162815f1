package admission

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestStagesThatCanHaveNoCluster(t *testing.T) {
	_, policy := clustersIn(parse(t, `{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, spec: {
  placement: {clusterAffinity: {exclude: [lab]}},
  rollout: {stages: [
    {name: good, clusters: {labelSelector: {matchLabels: {tier: canary}}, fieldSelector: {matchExpressions: [{key: region, operator: In, values: [eu]}]}}},
    {name: misspelt, clusters: {labelSelector: {matchLabels: {tier: canray}}}},
    {name: outside, clusters: {clusterNames: [lab]}},
    {name: rest}]}}}`))
	got := emptyStages(policy, []metav1.PartialObjectMetadata{
		{ObjectMeta: metav1.ObjectMeta{Name: "east", Labels: map[string]string{"tier": "canary"}}}, {ObjectMeta: metav1.ObjectMeta{Name: "lab"}},
	})
	expectWarnings(t, got, "spec.rollout.stages[1]: the stage misspelt selects no Cluster, so a rollout waits there until it does",
		"spec.rollout.stages[2]: the stage outside selects no Cluster that the placement does, so a rollout passes it with no soak")
}
