package binding

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	_ "github.com/flotilla-federation/flotilla/pkg/kinds" // Registers Volcano's Job.
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// TestFinishedWorkRunsOnce plays sequences of these steps, with a reconcile after each:
//
//	on m1 m2     the policy selects these clusters
//	m1 STATUS    the member reports this
//	m1 gone      it confirms that its copy is deleted
//	m1 silent    it stops being ready
//	m1 tainted   it gets a NoExecute taint
//	m1 unjoined  its Cluster is being deleted
//	directly     the policy has the purge mode Directly
//	m1 evicted   the job is evicted from it, and has nowhere to go yet
//	m1 purged    the job is evicted from it, with the purge mode Directly
//	m1 moved to m2  the same, and the policy selects m2
//	unbind       the binding is deleted, and comes back
//	= m1:2/4     the binding's clusters must be these, with parallelism and completions
func TestFinishedWorkRunsOnce(t *testing.T) {
	const (
		job       = `{apiVersion: batch/v1, kind: Job, spec: {parallelism: 4, completions: 4}}`
		indexed   = `{apiVersion: batch/v1, kind: Job, spec: {parallelism: 4, completions: 4, completionMode: Indexed}}`
		queue     = `{apiVersion: batch/v1, kind: Job, spec: {parallelism: 4}}`
		volcano   = `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job}`
		widget    = `{apiVersion: example.com/v1, kind: Widget}`
		route     = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute}`
		failed    = ` {"failed":1,"conditions":[{"type":"Failed","status":"True"}]}`
		complete  = ` {"succeeded":4,"conditions":[{"type":"Complete","status":"True"}]}`
		annotated = ` {"flotilla.dev/ended":"Succeeded"}`
	)
	for _, test := range []struct {
		name, template string
		divided        bool
		steps          []string
	}{
		{"the rest waits for the last status", job, true, []string{"on m1", `m1 {"succeeded":1}`, "on m2", "=", `m1 {"succeeded":3}`, "=", "m1 gone", "= m2:1/1"}},
		{"a share that completes as it leaves", job, true, []string{"on m1", "on m2", "m1" + complete, "=", "m1 gone", "="}},
		{"a share that fails as it leaves", job, true, []string{"on m1 m2", "on m2 m3", "= m2:2/2", "m1" + failed, "= m2:0/2"}},
		{"a silent member is waited for", job, true, []string{"on m1", "on m2", "m1 silent", "=", `m1 {"succeeded":3}`, "m1 gone", "= m2:1/1"}},
		{"until it is unjoined", job, true, []string{"on m1", "on m2", "m1 silent", "m1 unjoined", "= m2:4/4"}},
		{"a policy that purges directly waits with no task", job, true, []string{"directly", "on m1", "on m2", "m1 silent", "m1 tainted", "=", "m1 gone", "= m2:4/4"}},
		{"a lost member is not waited for", job, true, []string{"on m1", "on m2", "m1 silent", "=", "m1 tainted", "= m2:4/4", "m1" + complete, "= m2:4/4"}},
		{"unless the purge is direct", job, true, []string{"on m1", "on m1 m2", "m1 silent", "m1 tainted", "m1 purged", "=", `m1 {"succeeded":3}`, "m1 gone", "= m2:1/1"}},
		{"an Indexed Job keeps all of its indexes", indexed, true, []string{"on m1", "on m2", `m1 {"succeeded":3}`, "m1 gone", "= m2:4/4"}},
		{"unless it was complete", indexed, true, []string{"on m1", "on m2", "m1" + complete, "m1 gone", "="}},
		{"a failure stops the other shares", job, true, []string{"on m1 m2", "m1" + failed, "= m1:2/2 m2:0/2", "on m2 m3", "= m2:0/2"}},
		{"and the rest of a work queue", queue, true, []string{"on m1 m2", "m1" + failed, "= m1:2 m2:0"}},
		{"but no full copy", job, false, []string{"on m1 m2", "m1" + failed, "= m1:4 m2:4"}},
		{"a full copy that completes as it leaves", job, false, []string{"on m1", "on m2", "=", "m1" + complete, "m1 gone", "="}},
		{"a cluster runs its full copy once", job, false, []string{"on m1 m2", "m1" + complete, "on m2", "m1 gone", "on m1 m2", "= m2:4"}},
		{"a Volcano Job that has finished", volcano, false, []string{"on m1", "m1" + annotated, "on m1 m2", "= m1:0", "on m2", "= m1:0"}},
		{"one that finishes as it leaves", volcano, false, []string{"on m1", "on m2", "=", "m1" + annotated, "m1 gone", "="}},
		{"an unknown kind does not move once finished", widget, false, []string{"on m1", "m1" + annotated, "on m2", "= m1:0"}},
		{"or that finishes as it is purged", widget, false, []string{"on m1", "m1 moved to m2", "=", "m1" + annotated, "m1 gone", "="}},
		{"also if it had nowhere to go at first", widget, false, []string{"directly", "m1 evicted", "m1 moved to m2", "=", "m1" + annotated, "m1 gone", "="}},
		{"a route does not wait for its old copy", route, false, []string{"directly", "m1 evicted", "on m2", "= m2:0"}},
		{"while one that has not finished moves", widget, false, []string{"on m1", "m1 moved to m2", "=", "m1 gone", "= m2:0"}},
		{"but a further cluster gets its own copy", widget, false, []string{"on m1", "m1" + annotated, "on m1 m2", "= m1:0 m2:0"}},
		{"a binding that comes back", job, true, []string{"on m1", "on m2", `m1 {"succeeded":3}`, "unbind", "=", "m1 gone", "= m2:1/1"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newRunWorld(t, test.template, test.divided)
			for i, step := range test.steps {
				if want, check := strings.CutPrefix(step, "="); !check {
					w.play(step)
					w.reconcile(t)
				} else if got := w.shares(); got != want {
					t.Fatalf("after %q: got %q, want %q", test.steps[:i], got, want)
				}
			}
		})
	}
}

type runWorld struct {
	b        *Binding
	content  *Content
	clusters []*clusterv1alpha1.Cluster
	last     map[string]LastStatus
}

func newRunWorld(t *testing.T, body string, divided bool) *runWorld {
	template := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(body), &template.Object); err != nil {
		t.Fatal(err)
	}
	content, err := Read(template, interpreter.BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	w := &runWorld{b: New(template, nil), content: content, last: map[string]LastStatus{}}
	Accept(w.b, content)
	if w.b.Spec.Placement = (&policyv1alpha1.Placement{}); divided {
		w.b.Spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Divided}
	}
	for _, name := range []string{"m1", "m2", "m3"} {
		w.clusters = append(w.clusters, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: clusterv1alpha1.ClusterStatus{
			Conditions:     []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}},
			APIEnablements: []clusterv1alpha1.APIEnablement{{GroupVersion: template.GetAPIVersion(), Resources: []clusterv1alpha1.APIResource{{Kind: template.GetKind()}}}},
		}})
	}
	return w
}

func (w *runWorld) cluster(name string) *clusterv1alpha1.Cluster {
	return w.clusters[slices.IndexFunc(w.clusters, func(c *clusterv1alpha1.Cluster) bool { return c.Name == name })]
}

func (w *runWorld) play(step string) {
	switch subject, rest, _ := strings.Cut(step, " "); {
	case subject == "on":
		w.b.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: strings.Fields(rest)}
	case subject == "unbind":
		w.b = New(w.content.Template, LastPlacement(w.b))
	case rest == "silent":
		w.cluster(subject).Status.Conditions = nil
	case subject == "directly":
		w.b.Spec.Failover = &policyv1alpha1.Failover{Cluster: &policyv1alpha1.ClusterFailover{PurgeMode: policyv1alpha1.PurgeDirectly}}
		w.play("on m1")
	case rest == "tainted":
		w.cluster(subject).Spec.Taints = []corev1.Taint{{Key: "down", Effect: corev1.TaintEffectNoExecute}}
	case rest == "unjoined":
		w.cluster(subject).DeletionTimestamp = &metav1.Time{}
	case rest == "evicted":
		w.b.Spec.GracefulEvictionTasks = []workv1alpha2.GracefulEvictionTask{{FromCluster: subject, PurgeMode: policyv1alpha1.PurgeGracefully}}
	case rest == "purged":
		w.b.Spec.GracefulEvictionTasks = []workv1alpha2.GracefulEvictionTask{{FromCluster: subject, PurgeMode: policyv1alpha1.PurgeDirectly}}
	case strings.HasPrefix(rest, "moved to "):
		w.play(subject + " purged")
		w.play("on " + strings.TrimPrefix(rest, "moved to "))
	case rest == "gone":
		w.last[subject] = LastStatus{Final: true}
	default:
		w.last[subject] = LastStatus{Report: workv1alpha1.ManifestStatus{Status: &runtime.RawExtension{Raw: []byte(rest)}}}
	}
}

func (w *runWorld) reconcile(t *testing.T) {
	CountRuns(w.b, func(cluster string) LastStatus { return w.last[cluster] })
	var items []workv1alpha2.AggregatedStatusItem
	next, fleet := w.b.DeepCopy(), ScheduleInput{Clusters: w.clusters, Progress: map[string]interpreter.Progress{}}
	for cluster := range WantedClusters(w.b) {
		status := w.last[cluster].Report.Status
		items = append(items, workv1alpha2.AggregatedStatusItem{ClusterName: cluster, Status: status})
		fleet.Progress[cluster] = interpreter.ProgressOf(Key(w.b).GroupKind(), status)
	}
	if _, err := Schedule(next, w.content, fleet); err != nil {
		t.Fatal(err)
	}
	RecordRemovedCopies(next, w.b, w.content, fleet.Progress, items, w.content.RunsToCompletion())
	byName := map[string]*clusterv1alpha1.Cluster{"m1": w.cluster("m1"), "m2": w.cluster("m2"), "m3": w.cluster("m3")}
	AwaitLastStatus(next, w.b, byName, func(c *clusterv1alpha1.Cluster) bool { return !c.IsReady() && len(c.Spec.Taints) > 0 })
	w.b = next
}

func (w *runWorld) shares() (text string) {
	for _, target := range w.b.Spec.Clusters {
		if text += fmt.Sprintf(" %s:%d", target.Name, target.Replicas); target.Completions != nil {
			text += fmt.Sprint("/", *target.Completions)
		}
	}
	return text
}
