package interpreter

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/kubectl/pkg/polymorphichelpers"
)

const rollingUpdate = "updateStrategy: {type: RollingUpdate}"

// rolloutStatus gives the verdict of kubectl rollout status.
func rolloutStatus(t *testing.T, template *unstructured.Unstructured) (bool, error) {
	t.Helper()
	viewer, err := polymorphichelpers.StatusViewerFor(template.GroupVersionKind().GroupKind())
	if err != nil {
		t.Fatal(err)
	}
	_, done, err := viewer.Status(template, 0)
	return done, err
}

// pods returns a copy of any kind that rolls out, with the same counts under each kind's names.
func pods(generation int64, desired, running, updated, available int, more ...string) string {
	current := "old"
	if updated == running {
		current = "new"
	}
	return from(generation) + fmt.Sprintf(`spec: {replicas: %d}, status: {observedGeneration: 7,
		replicas: %d, updatedReplicas: %d, readyReplicas: %d, availableReplicas: %[4]d, currentRevision: %s, updateRevision: new,
		desiredNumberScheduled: %[1]d, updatedNumberScheduled: %[3]d, numberReady: %[4]d, numberAvailable: %[4]d, %[6]s}`,
		desired, running, updated, available, current, strings.Join(more, ", "))
}

// Whatever the members go through, and in whatever order, kubectl is satisfied exactly when all of them are done.
func TestRolloutStatusIsTrue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	finished := 0
	for range 300 {
		kind := []string{"Deployment", "StatefulSet", "DaemonSet"}[random.IntN(3)]
		clusters, share, duplicated := random.IntN(4), random.IntN(3), random.IntN(2) == 0
		replicas := share * max(1, clusters)
		if duplicated {
			replicas = share
		}
		template := object(t, kind, fmt.Sprintf(`metadata: {generation: 1}, spec: {replicas: %d, %s}`, replicas, rollingUpdate))
		for range 8 {
			generation := template.GetGeneration() + int64(random.IntN(2))
			template = Fields(template.Object).With(generation, "metadata", "generation").object()
			fleet := Fleet{Incomplete: random.IntN(10) == 0, LeastAdvanced: duplicated && random.IntN(2) == 0, Now: noon}
			want := !fleet.Incomplete && (clusters > 0 || replicas == 0 && kind != "DaemonSet")
			for range clusters {
				member := members(t, kind, pods(generation, share, share, share, share))[0]
				lag := random.IntN(20)
				switch {
				case lag == 0:
					member = Member{Applied: true}
				case lag == 1:
					member.Applied = false
				case lag == 2:
					member.Unreachable = true
				case lag == 3:
					member = members(t, kind, pods(generation-1, share, share, share, share))[0]
				case lag == 4:
					member = members(t, kind, strings.Replace(pods(generation, share, share, share, share), "observedGeneration: 7", "observedGeneration: 6", 1))[0]
				case lag == 5 && share > 0:
					member = members(t, kind, pods(generation, share, 0, 0, 0))[0]
				case lag == 6 && share > 0:
					member = members(t, kind, pods(generation, share, share, share-1, share))[0]
				case lag == 7 && share > 0:
					member = members(t, kind, pods(generation, share, share, share, share-1))[0]
				default:
					lag = -1
				}
				want = want && lag < 0
				fleet.Members = append(fleet.Members, member)
			}
			template = aggregated(t, template, fleet)
			if done, err := rolloutStatus(t, template); done != want || err != nil {
				t.Fatalf("kubectl says %v, %v, want %v, for %v of %+v", done, err, want, template.Object, fleet)
			}
			if kind == "Deployment" {
				expectEqual(t, "Available", want, strings.HasPrefix(conditionsOf(template)["Available"], "True"))
			}
			if want {
				finished++
			}
		}
	}
	if finished < 500 {
		t.Errorf("only %d of the rollouts finished, which tests too little", finished)
	}
}

func conditionsOf(obj *unstructured.Unstructured) map[string]string {
	all := map[string]string{}
	for _, item := range Fields(obj.Object).List("status", "conditions") {
		c := AsFields(item)
		all[c.Text("type")] = strings.TrimSpace(c.Text("status") + " " + c.Text("reason") + " " + c.Text("message"))
	}
	return all
}

func TestDeploymentConditions(t *testing.T) {
	const timeout = `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
	const quota = `conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: exceeded quota}]`
	done := pods(2, 2, 2, 2, 2)
	template := object(t, "Deployment", `metadata: {generation: 2}, spec: {replicas: 6}`)
	for _, step := range []struct {
		name   string
		copies []string
		want   map[string]string
		fails  bool
	}{
		{name: "a deadline of the last generation does not count", copies: []string{done, pods(2, 2, 0, 0, 0, quota), pods(1, 2, 2, 2, 0, timeout)}, want: map[string]string{
			"Available":      "False MinimumReplicasUnavailable Waiting for m2, m3.",
			"Progressing":    "True ReplicaSetUpdated Waiting for m2, m3.",
			"ReplicaFailure": "True FailedCreate On m2: exceeded quota"}},
		{name: "a deadline counts before all have reported", copies: []string{done, "", pods(2, 2, 2, 2, 0, timeout)}, fails: true, want: map[string]string{
			"Available":   "False MinimumReplicasUnavailable The rollout exceeded its progress deadline on m3.",
			"Progressing": "False ProgressDeadlineExceeded The rollout exceeded its progress deadline on m3."}},
		{name: "rolled out", copies: []string{done, done, done}, want: map[string]string{
			"Available":   "True MinimumReplicasAvailable Every cluster has rolled out.",
			"Progressing": "True NewReplicaSetAvailable Every cluster has rolled out."}},
		{name: "many clusters", copies: make([]string, 7), want: map[string]string{
			"Available":   "False MinimumReplicasUnavailable Waiting for m1, m2, m3, m4, m5 and 2 more.",
			"Progressing": "True ReplicaSetUpdated Waiting for m1, m2, m3, m4, m5 and 2 more."}},
	} {
		template = aggregated(t, template, Fleet{Members: members(t, "Deployment", step.copies...), Now: noon})
		expectEqual(t, step.name, step.want, conditionsOf(template))
		if _, err := rolloutStatus(t, template); (err != nil) != step.fails {
			t.Errorf("%s: kubectl gave the error %v", step.name, err)
		}
	}
}

func TestReleasedDeployment(t *testing.T) {
	for _, test := range []struct {
		name           string
		released, want bool
		last           string
	}{
		{name: "only the claim has gone", released: true, last: pods(2, 2, 2, 2, 2), want: true},
		{name: "it was edited", last: pods(2, 2, 2, 2, 2)},
		{name: "a member never got the last edit", released: true, last: pods(1, 2, 2, 2, 2)},
		{name: "a member is unready", released: true, last: pods(2, 2, 2, 2, 1)},
	} {
		fleet := Fleet{Members: members(t, "Deployment", pods(2, 2, 2, 2, 2), test.last), Released: test.released, Now: noon}
		for i := range fleet.Members {
			fleet.Members[i].Applied, fleet.Members[i].Held = false, true
		}
		template := aggregated(t, object(t, "Deployment", `metadata: {generation: 3}, spec: {replicas: 4}`), fleet)
		if done, err := rolloutStatus(t, template); done != test.want || err != nil {
			t.Errorf("%s: kubectl says %v, %v, want %v", test.name, done, err, test.want)
		}
	}
}

func TestPartitionedRollout(t *testing.T) {
	const strategy = "updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}"
	canary := func(updated int) string {
		return strings.Replace(pods(2, 2, 2, updated, 2), "spec: {", "spec: {"+strategy+", ", 1)
	}
	for _, replicas := range []string{"2", "6"} {
		template := object(t, "StatefulSet", `metadata: {generation: 2}, spec: {replicas: `+replicas+`, `+strategy+`}`)
		for last, want := range []bool{false, true} {
			template = aggregated(t, template, Fleet{Members: members(t, "StatefulSet", canary(1), canary(1), canary(last))})
			if done, err := rolloutStatus(t, template); done != want || err != nil {
				t.Errorf("kubectl says %v, %v, want %v, for %v", done, err, want, template.Object)
			}
		}
	}
}
