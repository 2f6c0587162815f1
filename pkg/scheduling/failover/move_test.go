package failover

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

func TestMakeBeforeBreak(t *testing.T) {
	deployment, config := kind("apps/v1", "Deployment"), all(kind("v1", "ConfigMap"), duplicated)
	status := func(name string, health workv1alpha1.Health, raw string) change {
		return func(w *world) {
			w.Copies[name] = Copy{Health: health, Current: true, Status: &runtime.RawExtension{Raw: []byte(raw)}}
		}
	}
	unjoin := func(w *world) { w.Clusters["a"].DeletionTimestamp = &metav1.Time{Time: w.Now} }
	unjoining := []step{{all(deployment, weights(1, 1), healthy("a", "b")), "a2 b2"}, {unjoin, "b4 a:Gracefully"}}
	onA := step{all(deployment, on("a"), healthy("a")), "a4"}
	play(t, map[string][]step{
		"the old copy serves until the new one is healthy": {
			onA, {on("b"), "b4 a:Gracefully"}, {unhealthy("b"), "b4 a:Gracefully"}, {healthy("b"), "b4"},
		},
		"or the grace period ends": {
			onA, {on("b"), "b4 a:Gracefully"}, {all(unhealthy("b"), after(10*minute-second)), "b4 a:Gracefully"}, {after(second), "b4"},
		},
		"but not while there is no new copy":         {onA, {on("b"), "b4 a:Gracefully"}, {after(hour), "b4 a:Gracefully"}},
		"a cluster that leaves the fleet serves too": append(unjoining, step{unhealthy("b"), "b4 a:Gracefully"}, step{healthy("b"), "b4"}),
		"but not for long":                           append(unjoining, step{all(unhealthy("b"), after(unjoinGrace)), "b4"}),
		"one ready pod is worth keeping": {
			onA, {all(status("a", workv1alpha1.Unhealthy, `{"readyReplicas":1}`), on("b")), "b4 a:Gracefully"},
		},
		"none is not":              {onA, {all(unhealthy("a"), on("b")), "b4"}},
		"moving back calls it off": {onA, {on("b"), "b4 a:Gracefully"}, {on("a"), "a4"}},
		"a typo meanwhile ends nothing": {
			onA, {on("b"), "b4 a:Gracefully"}, {all(unhealthy("b"), on("typo"), after(hour)), "b4 a:Gracefully?"}, {on("a"), "a4"},
		},
		"a held copy is replaced like any other": {onA, {on("typo"), "a4"}, {on("b"), "b4 a:Gracefully"}, {healthy("b"), "b4"}},
		"a full copy beside a healthy one goes at once": {
			{all(deployment, duplicated, on("a", "b"), healthy("a", "b")), "a4 b4"}, {on("b"), "b4"},
		},
		"but not beside a broken one": {
			{all(deployment, duplicated, on("a", "b"), healthy("a"), unhealthy("b")), "a4 b4"}, {on("b"), "b4 a:Gracefully"},
		},
		"scaling down waits for nothing": {{all(deployment, weights(3, 1), healthy("a", "b")), "a3 b1"}, {scale(1), "a1"}},
		"replicas that move between two clusters that stay": {
			{all(deployment, weights(3, 1), healthy("a", "b")), "a3 b1"}, {weights(1, 3), "a3 b3 a:Gracefully"},
			{nothing, "a3 b3 a:Gracefully"}, {all(healthy("b"), unhealthy("a")), "a1 b3"},
		},
		"are evicted all the same": {
			{all(deployment, weights(3, 1), healthy("a", "b")), "a3 b1"}, {weights(1, 3), "a3 b3 a:Gracefully"}, {taint("a"), "b4 a:Gracefully"},
		},
		"and are left to members' autoscalers": {
			{all(deployment, weights(3, 1), healthy("a", "b"), func(w *world) { w.Autoscaled = true }), "a3 b1"}, {weights(1, 3), "a1 b3"},
		},
		"what must not run twice goes first": {
			onA, {all(purgeDirectlyOnTaint, unhealthy("a"), on("b")), "b4 a:Directly"}, {healthy("b"), "b4 a:Directly"}, {gone("a"), "b4"},
		},
		"a Job does not run beside its replacement": {onA, {all(func(w *world) { w.Job = true }, on("b")), "b4"}},
		"a full quota allows one move at a time": {
			onA, {all(limit(4), on("b")), "b4 a:Gracefully"}, {all(status("b", workv1alpha1.Unhealthy, `{"readyReplicas":1}`), on("c")), "c4 a:Gracefully"},
		},
		"growth waits for the old copy's quota, which does not wait for it": {
			onA, {all(limit(8), on("b")), "b4 a:Gracefully"}, {scale(6), "b4 a:Gracefully"}, {healthy("b"), "b4"}, {nothing, "b6"},
		},
		"a load balancer waits for an address": {
			{all(kind("v1", "Service"), duplicated, on("a"), status("a", workv1alpha1.Healthy, `{"loadBalancer":{"ingress":[{}]}}`)), "a0"},
			{on("b"), "b0 a:Gracefully"}, {unhealthy("b"), "b0 a:Gracefully"}, {healthy("b"), "b0"},
		},
		"configuration that nothing uses goes at once": {{all(config, on("a"), healthy("a")), "a0"}, {on("b"), "b0"}},
		"otherwise it follows the workload": {
			{all(config, on("a"), need("a", Needed)), "a0"}, {on("b"), "b0 a:Gracefully"},
			{all(healthy("b"), after(hour)), "b0 a:Gracefully"}, {need("a", Unneeded), "b0"},
		},
		"and gives another policy's a moment to begin": {
			{all(config, on("a"), need("a", MaybeNeeded)), "a0"}, {on("b"), "b0 a:Gracefully"},
			{all(healthy("b"), after(second)), "b0 a:Gracefully"}, {after(second), "b0"},
		},
	})
}

func TestNeed(t *testing.T) {
	bound := func(namespace, policy string, changes ...change) (*binding.Binding, *world) {
		w := newWorld()
		w.b.Namespace, w.b.Spec.Resource.Name, w.b.Spec.Clusters = namespace, policy, []workv1alpha2.TargetCluster{{Name: "a"}}
		binding.SetClaim(w.b, match.Claim{Name: policy, ID: policy})
		all(changes...)(w)
		return w.b, w
	}
	leaving := func(task Task) change {
		return func(w *world) {
			task.FromCluster = "a"
			w.b.Spec.Clusters, w.b.Spec.GracefulEvictionTasks = nil, []Task{task}
		}
	}
	held := func(w *world) {
		metav1.SetMetaDataAnnotation(&w.b.ObjectMeta, flotillav1alpha1.UnplacedAnnotation, "a")
	}
	finished := func(w *world) {
		w.b.Status.AggregatedStatus = []workv1alpha2.AggregatedStatusItem{{
			ClusterName: "a", Status: &runtime.RawExtension{Raw: []byte(`{"conditions":[{"type":"Complete","status":"True"}]}`)},
		}}
	}
	deployment, service, role := kind("apps/v1", "Deployment"), kind("v1", "Service"), kind("rbac.authorization.k8s.io/v1", "ClusterRole")
	for _, test := range []struct {
		name              string
		user              change
		namespace, policy string
		kind              change
		want              Need
	}{
		{"the same policy", deployment, "shop", "web", service, Needed},
		{"another policy", deployment, "shop", "other", service, MaybeNeeded},
		{"another namespace", deployment, "bank", "web", service, Unneeded},
		{"a workload that is leaving", all(deployment, leaving(Task{})), "shop", "other", service, Needed},
		{"one that has been purged", all(deployment, leaving(Task{PurgeMode: directly})), "shop", "web", service, Unneeded},
		{"one that is held", all(deployment, held), "shop", "other", service, Needed},
		{"one that waits for its turn", all(deployment, taint("a")), "shop", "other", service, Needed},
		{"or for its toleration", all(deployment, taint("a"), tolerate(new(int64(60)))), "shop", "other", service, Needed},
		{"one that stays for good", all(deployment, taint("a"), tolerate(nil)), "shop", "other", service, MaybeNeeded},
		{"a finished Job", all(kind("batch/v1", "Job"), finished), "shop", "web", service, Unneeded},
		{"a custom object", kind("example.com/v1", "Database"), "shop", "web", service, Needed},
		{"two of a kind", kind("example.com/v1", "Database"), "shop", "web", kind("example.com/v1", "Route"), Unneeded},
		{"a role on a tainted cluster", all(deployment, taint("a")), "", "other", role, Needed},
		{"a role of the same policy", deployment, "", "web", role, Needed},
		{"a role and a tenant's move", all(deployment, leaving(Task{})), "", "other", role, Unneeded},
		{"a webhook", deployment, "", "web", kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"), Unneeded},
	} {
		user, w := bound("shop", "web", test.user)
		b, _ := bound(test.namespace, test.policy, test.kind)
		index := NewWorkloadIndex()
		index.Update(binding.Key(user), user)
		if got := index.Need(b, w.Clusters["a"], w.Now); got != test.want {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
		if woken := index.Update(binding.Key(user), nil); slices.Contains(woken, binding.Key(b)) != (test.want == Needed) {
			t.Errorf("%s: the workload's end wakes %v", test.name, woken)
		}
	}
}
