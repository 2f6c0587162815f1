package render

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: nginx, uid: t1, generation: 2},
		spec: {replicas: 3, template: {spec: {containers: [{name: web, image: web}]}}}}`
	namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: shop, uid: t1, finalizers: [flotilla.dev/namespace-controller]},
		spec: {finalizers: [kubernetes]}}`
)

func unbound(t testing.TB, manifest string) Input {
	t.Helper()
	template := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "\t", " ")), &template.Object); err != nil {
		t.Fatal(err)
	}
	content, err := binding.Read(template, interpreter.BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	in := Input{Key: object.KeyOf(template), HubID: "hub", Content: content, Clusters: withdrawal.Clusters{}}
	for _, name := range []string{"m1", "m2"} {
		in.Clusters[name] = &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	}
	return in
}

func divided(t testing.TB) Input {
	t.Helper()
	in := unbound(t, deployment)
	policy := &match.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "p", Labels: map[string]string{policyv1alpha1.IDLabel: "1"}}}
	policy.Spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Divided}
	in.Binding = binding.New(in.Content.Template, nil)
	binding.Accept(in.Binding, in.Content)
	binding.SetClaim(in.Binding, match.ClaimBy(policy))
	binding.ApplyPolicy(in.Binding, policy)
	in.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "m1", Replicas: 1}, {Name: "m2", Replicas: 2}}
	return in
}

func byCluster(in Input) map[string]*workv1alpha1.Work {
	works := map[string]*workv1alpha1.Work{}
	for _, work := range Works(in) {
		works[strings.TrimPrefix(work.Namespace, clusterv1alpha1.ExecutionNamespacePrefix)] = work
	}
	return works
}

func manifestOf(work *workv1alpha1.Work) *unstructured.Unstructured {
	return object.WithWorkIdentity(work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured), work)
}

// orders says what each cluster is told to do.
func orders(in Input) map[string]string {
	all := map[string]string{}
	for cluster, work := range byCluster(in) {
		switch {
		case work.DeletionTimestamp != nil && ptr.Deref(work.Spec.PreserveResourcesOnDeletion, false):
			all[cluster] = "release"
		case work.DeletionTimestamp != nil:
			all[cluster] = "delete"
		case ptr.Deref(work.Spec.SuspendDispatching, false):
			all[cluster] = "hold"
		default:
			all[cluster] = "apply"
		}
	}
	return all
}

// withdraw gives m1 an entry for a template.
func withdraw(in *Input, template types.UID) {
	in.Withdrawal = &flotillav1alpha1.Withdrawal{Spec: flotillav1alpha1.WithdrawalSpec{
		Resource: workv1alpha2.ObjectReference{APIVersion: "apps/v1"},
		Entries:  []withdrawal.Entry{{Cluster: "m1", ClusterUID: "m1", TemplateUID: template}},
	}}
}

// evict takes m1 out of the placement.
func evict(in *Input, mode policyv1alpha1.PurgeMode) {
	in.Binding.Spec.Clusters = in.Binding.Spec.Clusters[1:]
	in.Binding.Spec.GracefulEvictionTasks = []workv1alpha2.GracefulEvictionTask{{FromCluster: "m1", PurgeMode: mode}}
}

func TestWhichWorkEachClusterGets(t *testing.T) {
	now := metav1.Now()
	for name, test := range map[string]struct {
		namespaceWork bool
		edit          func(*Input)
		m1, m2        string
	}{
		"bound":                    {edit: func(*Input) {}, m1: "apply", m2: "apply"},
		"the template is unknown":  {edit: func(in *Input) { in.Content = nil }, m1: "hold", m2: "hold"},
		"no policy is left":        {edit: func(in *Input) { binding.SetClaim(in.Binding, match.Claim{}) }, m1: "hold", m2: "hold"},
		"content not yet accepted": {edit: func(in *Input) { in.Content.Hash = "new" }, m1: "hold", m2: "hold"},
		"another template's":       {edit: func(in *Input) { in.Content.Template.SetUID("t2") }, m1: "hold", m2: "hold"},
		"a terminating template":   {edit: func(in *Input) { in.Content.Template.SetDeletionTimestamp(&now) }, m1: "hold", m2: "hold"},
		"one cluster is suspended": {edit: func(in *Input) {
			in.Binding.Spec.Suspension = &workv1alpha2.Suspension{}
			in.Binding.Spec.Suspension.DispatchingOnClusters = &policyv1alpha1.SuspendedClusters{ClusterNames: []string{"m2"}}
		}, m1: "apply", m2: "hold"},
		"a script fails":             {edit: func(in *Input) { in.Problem = errors.New("no") }, m1: "hold", m2: "hold"},
		"evicted gracefully":         {edit: func(in *Input) { evict(in, policyv1alpha1.PurgeGracefully) }, m1: "hold", m2: "apply"},
		"evicted directly":           {edit: func(in *Input) { evict(in, policyv1alpha1.PurgeDirectly); withdraw(in, "t1") }, m1: "delete", m2: "hold"},
		"evicted directly, and gone": {edit: func(in *Input) { evict(in, policyv1alpha1.PurgeDirectly) }, m2: "apply"},
		"a dependency with no policy": {edit: func(in *Input) {
			binding.SetClaim(in.Binding, match.Claim{})
			in.Binding.Spec.RequiredBy = []workv1alpha2.BindingSnapshot{{Clusters: in.Binding.Spec.Clusters[:1]}}
		}, m1: "apply", m2: "hold"},
		"a lost binding deletes nothing":   {edit: func(in *Input) { in.Binding = nil }},
		"a wanted copy is not withdrawn":   {edit: func(in *Input) { withdraw(in, "t1") }, m1: "apply", m2: "apply"},
		"an earlier object's copy is":      {edit: func(in *Input) { withdraw(in, "t0") }, m1: "delete", m2: "apply"},
		"a binding on its way back":        {edit: func(in *Input) { in.Binding, in.Returning = nil, "t1"; withdraw(in, "t1") }, m1: "hold"},
		"a namespace":                      {namespaceWork: true, edit: func(*Input) {}, m1: "apply", m2: "apply"},
		"a namespace still being emptied":  {namespaceWork: true, edit: func(in *Input) { in.Content.Template.SetDeletionTimestamp(&now) }, m1: "hold", m2: "hold"},
		"a namespace on a leaving cluster": {namespaceWork: true, edit: func(in *Input) { in.Clusters["m1"].DeletionTimestamp = &now }, m1: "release", m2: "apply"},
		"a namespace that opted out later": {namespaceWork: true, edit: func(in *Input) {
			in.Content.Template.SetLabels(map[string]string{policyv1alpha1.SkipAutoPropagationLabel: "True"})
		}, m1: "hold", m2: "hold"},
		"a cluster that leaves with its copies": {edit: func(in *Input) {
			withdraw(in, "t0")
			in.Clusters["m1"].DeletionTimestamp = &now
			in.Clusters["m1"].Annotations = map[string]string{flotillav1alpha1.PreserveAnnotation: "true"}
		}, m1: "release", m2: "apply"},
	} {
		t.Run(name, func(t *testing.T) {
			in := divided(t)
			if test.namespaceWork {
				in = unbound(t, namespace)
			}
			test.edit(&in)
			if got := orders(in); got["m1"] != test.m1 || got["m2"] != test.m2 {
				t.Errorf("got %v, want m1:%s m2:%s", got, test.m1, test.m2)
			}
		})
	}
}

func TestManifestsHaveTheirShareAndSayWhereTheyCameFrom(t *testing.T) {
	in := divided(t)
	before := in.Content.Template.DeepCopy()
	works := byCluster(in)
	if diff := cmp.Diff(before, in.Content.Template); diff != "" {
		t.Errorf("the template was changed: %s", diff)
	}
	if !reflect.DeepEqual(works, byCluster(divided(t))) {
		t.Error("the same input gave other Works")
	}
	manifest := manifestOf(works["m2"])
	if replicas, _, _ := unstructured.NestedInt64(manifest.Object, "spec", "replicas"); replicas != 2 {
		t.Errorf("m2 gets %d replicas, want 2", replicas)
	}
	want := map[string]string{
		"resourcebinding.karmada.io/name":        "nginx-deployment",
		"resourcebinding.karmada.io/namespace":   "default",
		"resourcetemplate.karmada.io/generation": "2",
		"resourcetemplate.karmada.io/uid":        "t1",
		"work.karmada.io/conflict-resolution":    "abort",
		"work.karmada.io/name":                   "nginx-687f7fb96f",
		"work.karmada.io/namespace":              "karmada-es-m2",

		workv1alpha1.ManagedLabelsAnnotation: "flotilla.dev/hub,karmada.io/managed,resourcebinding.karmada.io/permanent-id,work.karmada.io/permanent-id",
	}
	want[workv1alpha1.ManagedAnnotationsAnnotation] = ""
	want[workv1alpha1.ManagedAnnotationsAnnotation] = keysOf(want)
	if diff := cmp.Diff(want, manifest.GetAnnotations()); diff != "" {
		t.Error(diff)
	}
	pods := func(obj *unstructured.Unstructured) uintptr {
		template, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template")
		return reflect.ValueOf(template).Pointer()
	}
	if pods(manifest) != pods(in.Content.Template) {
		t.Error("the pod template was copied, not shared")
	}
}

func TestATemplatesConflictResolutionBeatsThePolicys(t *testing.T) {
	for _, test := range []struct {
		own    string
		policy policyv1alpha1.ConflictResolution
		want   string
	}{
		{"", policyv1alpha1.ConflictAbort, "abort"},
		{"", policyv1alpha1.ConflictOverwrite, "overwrite"},
		{"abort", policyv1alpha1.ConflictOverwrite, "abort"},
		{"overwrite", policyv1alpha1.ConflictAbort, "overwrite"},
		{"nonsense", policyv1alpha1.ConflictAbort, "abort"},
	} {
		template := &unstructured.Unstructured{}
		template.SetAnnotations(map[string]string{workv1alpha1.ConflictResolutionAnnotation: test.own})
		if got := conflictResolution(template, test.policy); got != test.want {
			t.Errorf("%q under %s gives %s, want %s", test.own, test.policy, got, test.want)
		}
	}
}
