package explain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func reported(refusal string, health workv1alpha1.Health, status string) *workv1alpha1.Work {
	applied := metav1.Condition{Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue, Message: workv1alpha1.AppliedMessage}
	if refusal != "" {
		applied.Status, applied.Message = metav1.ConditionFalse, refusal
	}
	return &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{}}, Status: workv1alpha1.WorkStatus{
		Conditions:       []metav1.Condition{applied},
		ManifestStatuses: []workv1alpha1.ManifestStatus{{Health: health, Status: &runtime.RawExtension{Raw: []byte(status)}}},
	}}
}

func (f *Facts) become(kind, namespace, name string) {
	f.Template = &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind}}
	f.Template.SetNamespace(namespace)
	f.Template.SetName(name)
	f.Subject = match.Template{Key: object.KeyOf(f.Template)}
}

func (f *Facts) unbind() { f.Standings, f.Binding, f.Placement, f.Works = nil, nil, nil, nil }

// retain records a retained copy, on which its member has not reported since a restart.
func (f *Facts) retain(cluster string, cause workv1alpha1.WithdrawalCause, reason string) {
	entry := withdrawal.Entry{Cluster: cluster}
	entry.Cause, entry.Retained = cause, reason
	f.Entries = append(f.Entries, entry)
	f.Works[cluster] = &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{
		DeletionTimestamp: &metav1.Time{}, Annotations: map[string]string{flotillav1alpha1.WithdrawalAnnotation: withdrawal.Token(entry)},
	}}
}

// placed is an object that is healthy on east, and kept from west by a taint.
func placed() Facts {
	f := Facts{Counted: true, Fleet: withdrawal.Clusters{}, Binding: &binding.Binding{ObjectMeta: named("shop", "web-app")}}
	f.become("App", "shop", "web")
	for _, name := range []string{"east", "west"} {
		f.Fleet[name] = &clusterv1alpha1.Cluster{ObjectMeta: named("", name)}
		f.Fleet[name].Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
	}
	f.Standings = []match.Candidate{{Match: match.Match{Policy: &match.Policy{ObjectMeta: named("", "platform")}}, Won: true}}
	f.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "east", Replicas: 2}}
	f.Placement = &placement.Explanation{
		Decision: placement.Decision{Reason: workv1alpha2.ReasonSuccess, Clusters: slices.Clone(f.Binding.Spec.Clusters), Verdicts: []placement.Verdict{
			{Cluster: "east", Chosen: true, Rule: placement.RuleCapacity}, {Cluster: "west", Rule: placement.RuleTaint},
		}},
		Details: map[string]placement.Detail{"east": {AvailableReplicas: new(int64(4711))}},
	}
	f.Works = map[string]*workv1alpha1.Work{"east": reported("", workv1alpha1.Healthy, `{}`)}
	return f
}

func everything(Reference) bool { return true }

// gist gives "Placed; east chosen capacity Healthy; west taint", and then the holds, evictions and dependencies.
func gist(s reviewv1alpha1.ExplanationStatus) string {
	parts := []string{string(s.Outcome)}
	for _, c := range s.Clusters {
		text := c.Name + map[bool]string{true: " chosen "}[c.Chosen] + " " + c.Rule
		if c.Revision > 0 {
			text += fmt.Sprintf(" %s@%d", c.Stage, c.Revision)
		}
		if c.Copy != nil {
			text += " " + string(c.Copy.State) + " " + c.Copy.Message
		}
		parts = append(parts, strings.Join(strings.Fields(text), " "))
	}
	parts = slices.Concat(parts, s.Holds, s.Warnings)
	for _, eviction := range s.Evictions {
		parts = append(parts, eviction.Awaits)
	}
	for _, d := range slices.Concat(s.Needs, s.NeededBy) {
		parts = append(parts, d.Object.Name+map[bool]string{true: "!"}[d.Trouble]+" "+d.Message)
	}
	if s.Queue != nil {
		parts = append(append(parts, s.Queue.State), s.Queue.Obstacles...)
	}
	return strings.Join(parts, "; ")
}

func TestStories(t *testing.T) {
	const east, west = "Placed; east chosen capacity ", "; west taint"
	for want, change := range map[string]func(*Facts){
		east + "Healthy" + west:                 func(*Facts) {},
		east + "Pending" + west:                 func(f *Facts) { f.Works["east"].Generation++ },
		east + "Failed denied by policy" + west: func(f *Facts) { f.Works["east"] = reported("denied by policy", "", `{}`) },
		east + "Held suspended" + west:          func(f *Facts) { f.Works["east"].Annotations[flotillav1alpha1.HeldAnnotation] = "suspended" },
		east + "Unhealthy FailedCreate: no quota" + west: func(f *Facts) {
			f.Works["east"] = reported("", workv1alpha1.Unhealthy,
				`{"readyReplicas": "odd", "conditions": [{"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": "no quota"}]}`)
		},
		east + "Unhealthy it is being updated, and the ready pods include old ones" + west: func(f *Facts) {
			f.Works["east"] = reported("", workv1alpha1.Unhealthy, `{"desiredReplicas": 2, "readyReplicas": 2, "updatedReplicas": 1}`)
		},
		east + "Unhealthy ErrImagePull" + west: func(f *Facts) {
			f.Works["east"] = reported("", workv1alpha1.Unhealthy, `{"containerStatuses": [{"state": {"waiting": {"reason": "ErrImagePull"}}}]}`)
		},
		east + "Unreachable the cluster is not ready: timed out" + west: func(f *Facts) {
			f.Fleet["east"].Status.Conditions[0] = metav1.Condition{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionFalse, Message: "timed out"}
		},
		"Unschedulable; east chosen kept Healthy; west quota": func(f *Facts) {
			f.Binding.Status.Conditions = []metav1.Condition{{Type: workv1alpha2.ConditionScheduled, Reason: workv1alpha2.ReasonQuotaExceeded}}
			f.Binding.Status.Verdicts = []workv1alpha2.Verdict{{Chosen: true, Rule: "kept", Clusters: []string{"east"}}, {Rule: "quota", Clusters: []string{"west", "gone"}}}
		},
		"Waiting; east chosen kept Healthy": func(f *Facts) { f.Placement.Clusters[0].Name = "west" },
		"Waiting; east chosen kept Healthy; its clusters are left to the scheduler mine": func(f *Facts) {
			f.Placement, f.Binding.Spec.SchedulerName = nil, "mine"
		},
		"Waiting; the policy is Lazy, and takes effect when the object next changes": func(f *Facts) {
			f.Binding, f.Placement, f.Works, f.Dormant = nil, nil, nil, true
		},
		east + "Healthy; west taint Held leaving; the copy goes once its replacement is healthy, or at 1970-01-01T00:10:00Z": func(f *Facts) {
			f.Binding.Spec.Replicas = 1
			f.Binding.Spec.GracefulEvictionTasks = []workv1alpha2.GracefulEvictionTask{{FromCluster: "west", CreationTimestamp: &metav1.Time{Time: time.Unix(0, 0)}}}
			f.Works["west"] = &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{flotillav1alpha1.HeldAnnotation: "leaving"}}}
		},
		east + "canary@3 Healthy; west chosen dependency rest@2 Pending": func(f *Facts) {
			f.Binding.Spec.RequiredBy = []workv1alpha2.BindingSnapshot{{Clusters: []workv1alpha2.TargetCluster{{Name: "west"}}}}
			f.Binding.Spec.Rollout = &workv1alpha2.RolloutState{
				Stable: 2, Revisions: []workv1alpha2.Revision{{Number: 2}, {Number: 3, Clusters: []string{"east"}}},
				Stages: []workv1alpha2.RolloutStage{{Name: "canary", Clusters: []string{"east"}}, {Name: "rest", Clusters: []string{"west"}}},
			}
		},
		east + "Healthy" + west + "; a! does not exist on the hub; b! not applied on 1 of its 1 cluster; c on each of its clusters; d needs it on 2 clusters": func(f *Facts) {
			there := &binding.Binding{Status: workv1alpha2.BindingStatus{AggregatedStatus: []workv1alpha2.AggregatedStatusItem{{ClusterName: "east", Applied: true}}}}
			f.Binding.Spec.PropagateDeps, f.Parents = true, []Parent{{Object: Reference{Name: "d"}, Clusters: 2}}
			f.Dependencies = []Need{{Object: Reference{Name: "a"}, Absent: true}, {Object: Reference{Name: "b"}}, {Object: Reference{Name: "c"}, Binding: there}}
		},
		"Queued; Waiting; no quota: 1 more cpu; admission check nodes: Pending": func(f *Facts) {
			f.Binding.Spec.Clusters, f.Placement, f.Works, f.Verdict.State = nil, nil, nil, queuegate.NotAdmitted
			f.Workload = &kueue.Workload{Status: kueue.WorkloadStatus{
				Conditions:      []metav1.Condition{{Type: kueue.QuotaReserved, Status: metav1.ConditionFalse, Message: "1 more cpu"}},
				AdmissionChecks: []kueue.AdmissionCheckState{{Name: "nodes", State: kueue.CheckPending}, {Name: "done", State: kueue.CheckReady}},
			}}
		},
		"Unselected":                           (*Facts).unbind,
		"Unselected; east chosen kept Healthy": func(f *Facts) { f.Standings, f.Placement = nil, nil },
		"StaysOnHub":                           func(f *Facts) { f.unbind(); f.become("Secret", "karmada-system", "a") },
		"Placed; east chosen namespace Healthy": func(f *Facts) {
			f.Standings, f.Binding, f.Placement = nil, nil, nil
			f.become("Namespace", "", "shop")
			f.Template.SetFinalizers([]string{flotillav1alpha1.NamespaceFinalizer})
		},
		east + "Healthy; west taint Retained it was evicted (Eviction); retained since it is a bound claim": func(f *Facts) {
			f.retain("west", workv1alpha1.CauseEviction, "it is a bound claim")
		},
		"Deleted; west lifecycle Retained the object was deleted (TemplateDeleted); retained since it holds a Secret": func(f *Facts) {
			f.unbind()
			f.Template, f.Works = nil, map[string]*workv1alpha1.Work{}
			f.retain("west", workv1alpha1.CauseTemplateDeleted, "it holds a Secret")
		},
		east + "Healthy" + west + `; spec.placement.clusterAffinity.exclude: no Cluster is named "wets" (the nearest name is "west")`: func(f *Facts) {
			f.Standings[0].Policy.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{Exclude: []string{"wets"}}
		},
		"Deleted; east lifecycle Removing a webhook objects": func(f *Facts) {
			f.unbind()
			f.Template, f.Works = nil, map[string]*workv1alpha1.Work{"east": reported("a webhook objects", "", ""), "west": reported("", "", "")}
			for _, work := range f.Works {
				work.DeletionTimestamp, work.Annotations[flotillav1alpha1.WithdrawalAnnotation] = &metav1.Time{}, "token"
			}
			f.Works["west"].Status.Withdrawn = "token"
		},
	} {
		facts := placed()
		change(&facts)
		if got := gist(Explain(facts, everything)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestWhatMayNotBeReadIsCountedAndNotNamed(t *testing.T) {
	facts := placed()
	facts.Works["east"].Annotations[policyv1alpha1.AppliedClusterOverridesAnnotation] = `[{"policyName": "mirror", "overriders": {}}]`
	facts.Dependencies = []Need{{Object: Reference{Kind: "Secret", Name: "password"}}}
	facts.Parents = []Parent{{Object: Reference{Kind: "Job", Name: "payroll"}}}
	facts.Verdict, facts.Workload = queuegate.Verdict{State: queuegate.Admitted}, &kueue.Workload{ObjectMeta: named("shop", "entry")}
	for _, test := range []struct {
		kind, text string
		want       reviewv1alpha1.Withheld
	}{
		{"ClusterPropagationPolicy", "platform", reviewv1alpha1.Withheld{Winner: true, Policies: 1}},
		{"ClusterOverridePolicy", "mirror", reviewv1alpha1.Withheld{Overrides: 1}},
		{"Secret", "password", reviewv1alpha1.Withheld{Dependencies: 1}},
		{"Job", "payroll", reviewv1alpha1.Withheld{Dependencies: 1}},
		{"Workload", "entry", reviewv1alpha1.Withheld{Workload: true}},
		{"ResourceBinding", "east", reviewv1alpha1.Withheld{Binding: true}},
		{"Cluster", "4711", reviewv1alpha1.Withheld{}},
	} {
		full, _ := json.Marshal(Explain(facts, everything))
		answer := Explain(facts, func(r Reference) bool { return r.Kind != test.kind })
		part, _ := json.Marshal(answer)
		if !strings.Contains(string(full), test.text) || strings.Contains(string(part), test.text) || answer.Withheld != test.want {
			t.Errorf("%q should go with the right to a %s:\n%s\n%s", test.text, test.kind, full, part)
		}
	}
}

func TestOtherTenantsNearPoliciesAreNotEvenCounted(t *testing.T) {
	facts := placed()
	facts.unbind()
	for i, namespace := range []string{"mall", "", "shop", "shop", "shop", "shop", ""} {
		facts.Near = append(facts.Near, match.NearMiss{Policy: &match.Policy{ObjectMeta: named(namespace, fmt.Sprint(i))}})
	}
	got := Explain(facts, func(r Reference) bool { return r.Namespace == "shop" })
	if len(got.Nearest) != nearest || got.Nearest[0].Policy.Name != "2" || got.Withheld != (reviewv1alpha1.Withheld{Policies: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestNoValueOfASecretIsShown(t *testing.T) {
	facts := placed()
	facts.become("Secret", "shop", "db")
	facts.Template.Object["data"] = map[string]any{"a": "aHVudGVyMg=="}
	facts.Problem = "the script failed on hunter2"
	work := reported("refused hunter2, aHVudGVyMg== and overridden", "", "")
	work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: &unstructured.Unstructured{
		Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"a": "overridden"}},
	}}}}
	work.Annotations[policyv1alpha1.AppliedOverridesAnnotation] = `[{"policyName": "local", "overriders": {
		"plaintext": [{"path": "/stringData/a", "operator": "add", "value": "overridden"}],
		"annotationsOverrider": [{"operator": "add", "value": {"note": "overridden"}}]}}]`
	facts.Works["east"], facts.Selected = work, []*override.Policy{{ObjectMeta: named("", "idle")}, {ObjectMeta: named("shop", "local")}}

	answer := Explain(facts, everything)
	text, _ := json.Marshal(answer)
	for _, value := range []string{"hunter2", "aHVudGVyMg", "overridden"} {
		if strings.Contains(string(text), value) {
			t.Errorf("%s is in %s", value, text)
		}
	}
	want := []reviewv1alpha1.OverrideUse{
		{Policy: overrideReference("", "idle")},
		{Policy: overrideReference("shop", "local"), Changes: []string{"add annotation note", "add /stringData/a"}, Clusters: []string{"east"}},
	}
	if diff := cmp.Diff(want, answer.Overrides); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
