package store_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/explain"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web, uid: first},
  spec: {replicas: 2, template: {spec: {containers: [{name: app, image: "app:v1"}]}}}}`
	namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: shop, uid: first}, spec: {finalizers: [kubernetes]}}`
)

var (
	webKey       = object.Key{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	namespaceKey = object.Key{Kind: "Namespace", Name: "shop"}
	quotaKey     = object.Key{Kind: "ResourceQuota", Namespace: "shop", Name: "cpu"}
	errCrashed   = errors.New("the hub has crashed")
)

// Each change makes its writes in one order. After a crash behind any of them, a new hub must know of every copy, and
// come to the same end without deleting a copy that it should not.
func TestTheOrderOfWritesSurvivesACrashAfterEach(t *testing.T) {
	placed := func(w *world) { w.write(deployment); w.place("a", "b") }
	for name, test := range map[string]struct {
		key           object.Key
		setUp, change func(*world)
		// writes are those of the first reconcile. copies and deleted are "cluster/UID of the template".
		writes, copies, deleted string
	}{
		"a new Deployment": {
			key: webKey, setUp: func(*world) {}, change: placed,
			writes: "PatchTemplate SaveBinding", copies: "a/first b/first",
		},
		"the policy moves it": {
			key: webKey, setUp: placed, change: func(w *world) { w.place("b", "c") },
			writes: "SaveWithdrawal SaveBinding", copies: "b/first c/first", deleted: "a/first",
		},
		"it is deleted": {
			key: webKey, setUp: placed, change: func(w *world) { delete(w.templates, webKey) },
			writes: "SaveWithdrawal ReleaseBinding DeleteBinding", deleted: "a/first b/first",
		},
		"it is deleted and created again": {
			key: webKey, setUp: placed, change: func(w *world) { w.write(strings.Replace(deployment, "first", "second", 1)) },
			writes: "SaveWithdrawal ReleaseBinding DeleteBinding PatchTemplate SaveBinding", copies: "a/second b/second", deleted: "a/first b/first",
		},
		"its binding is deleted": {
			key: webKey, setUp: placed, change: func(w *world) { w.stored.Binding = terminating(w, w.stored.Binding.DeepCopy()) },
			writes: "SaveWithdrawal ReleaseBinding SaveBinding DeleteWithdrawal", copies: "a/first b/first",
		},
		"its binding is deleted as the policy moves it": {
			key: webKey, setUp: placed,
			change: func(w *world) { w.stored.Binding = terminating(w, w.stored.Binding.DeepCopy()); w.place("b", "c") },
			writes: "SaveWithdrawal ReleaseBinding SaveBinding SaveWithdrawal", copies: "b/first c/first", deleted: "a/first",
		},
		"a staged rollout begins": {
			key: webKey, setUp: func(w *world) { placed(w); w.policy.Spec.Rollout = &policyv1alpha1.Rollout{} },
			change: func(w *world) { w.write(strings.Replace(deployment, "app:v1", "app:v2", 1)) },
			writes: "PatchTemplate SaveRevision SaveBinding PruneRevisions", copies: "a/first b/first",
		},
		"a new Namespace": {
			key: namespaceKey, setUp: func(w *world) { delete(w.templates, namespaceKey) }, change: func(w *world) { w.write(namespace) },
			writes: "PatchTemplate", copies: "a/first b/first c/first",
		},
		"a Namespace has been emptied": {
			key: namespaceKey, setUp: func(*world) {},
			change: func(w *world) {
				w.templates[namespaceKey] = terminating(w, w.templates[namespaceKey].DeepCopy())
				delete(w.templates[namespaceKey].Object, "spec")
			},
			writes: "SaveWithdrawal PatchTemplate", deleted: "a/first b/first c/first",
		},
		"a quota's assignment moves": {
			key: quotaKey, setUp: func(w *world) { w.assign("a") }, change: func(w *world) { w.assign("b") },
			writes: "SaveWithdrawal SaveQuotaStatus", copies: "b/first", deleted: "a/first",
		},
		"a quota is deleted": {
			key: quotaKey, setUp: func(w *world) { w.assign("a") }, change: func(w *world) { w.stored.Quota = terminating(w, w.stored.Quota.DeepCopy()) },
			writes: "SaveWithdrawal ReleaseQuota", deleted: "a/first",
		},
	} {
		writes := strings.Fields(test.writes)
		for crash := range len(writes) + 1 {
			t.Run(fmt.Sprintf("%s/after %d writes", name, crash), func(t *testing.T) {
				w := newWorld(t, test.key)
				test.setUp(w)
				w.restart()
				w.settle()
				test.change(w)
				w.watch()

				w.reconcile(crash)
				if !slices.Equal(w.writes, writes[:crash]) || errors.Is(w.err, errCrashed) != (crash < len(writes)) {
					t.Fatalf("wrote %v and returned %v; all the writes should be %v", w.writes, w.err, writes)
				}
				// The failed reconcile has still published, and members may act on that.
				w.runMembers()
				w.restart()
				w.reconcile(0)
				w.checkEveryCopyIsNamed()
				w.runMembers()
				w.restart()
				w.settle()
				if got := strings.Join(sets.List(w.copies), " "); got != test.copies {
					t.Errorf("members have %q, want %q", got, test.copies)
				}
				if got := strings.Join(sets.List(w.deleted), " "); got != test.deleted {
					t.Errorf("members have deleted %q, want %q", got, test.deleted)
				}
				if w.stored.Withdrawal != nil {
					t.Errorf("a Withdrawal is left: %+v", w.stored.Withdrawal.Spec)
				}
			})
		}
	}
}

func TestAReconcileSeesItsOwnWritesBeforeTheWatchDoes(t *testing.T) {
	w := newWorld(t, webKey)
	w.write(deployment)
	w.place("a")
	w.restart()
	w.settle()
	outdated := w.stored.Binding
	w.place("b")
	w.watch()
	w.settle()

	w.notify(outdated)
	if w.reconcile(math.MaxInt); len(w.writes) > 0 {
		t.Errorf("a late event has caused the writes %v", w.writes)
	}
}

func TestExplainingChangesNothing(t *testing.T) {
	w := newWorld(t, webKey)
	w.write(deployment)
	w.place("a")
	w.policy.Spec.SchedulePriority = &policyv1alpha1.SchedulePriority{PriorityClassName: "gold"}
	w.restart()
	explainIt := func(mayListEvents bool) explain.Facts {
		return reconcile.Explain(w.store.Snapshot(webKey), &w.store.Ledgers, &reconcile.DryRun{}, mayListEvents)
	}
	if facts := explainIt(true); !strings.Contains(facts.Problem, `PriorityClass "gold"`) {
		t.Errorf("the problem is %q", facts.Problem)
	}
	if facts := explainIt(false); facts.Problem != "" {
		t.Errorf("a reader who may not list Events is told %q", facts.Problem)
	}
	w.notify(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "gold"}})
	if facts := explainIt(true); facts.Problem != "" || facts.Binding != nil || len(facts.Standings) != 1 {
		t.Errorf("got %+v", facts)
	}
	if w.store.Bindings.Get(webKey) != nil || len(w.works.Of(webKey)) > 0 || match.ClaimOn(w.templates[webKey]) != (match.Claim{}) {
		t.Error("the dry run has left a binding, a Work or a claim")
	}
}

func TestABindingDoesNotComeBackInATerminatingNamespace(t *testing.T) {
	w := newWorld(t, webKey)
	w.write(deployment)
	w.place("a")
	w.restart()
	w.settle()
	w.templates[namespaceKey], w.stored.Binding = terminating(w, w.templates[namespaceKey].DeepCopy()), terminating(w, w.stored.Binding.DeepCopy())
	w.watch()
	w.reconcile(math.MaxInt)

	const want = "the binding was deleted, and cannot come back: the namespace is being deleted"
	if works := w.works.Of(webKey); w.stored.Binding != nil || len(works) != 1 || works[0].Annotations[flotillav1alpha1.HeldAnnotation] != want {
		t.Errorf("got the binding %v and the Works %v", w.stored.Binding, works)
	}
	answer := explain.Explain(reconcile.Explain(w.store.Snapshot(webKey), &w.store.Ledgers, &reconcile.DryRun{}, false), func(explain.Reference) bool { return true })
	if !strings.HasPrefix(answer.Message, "its namespace is being deleted") {
		t.Errorf("why says %q", answer.Message)
	}
}

func TestAClaimFromAdmissionSavesAWriteAndYieldsToAStrongerPolicy(t *testing.T) {
	for winner, want := range map[string][]string{"web": {"SaveBinding"}, "stronger": {"PatchTemplate", "SaveBinding"}} {
		w := newWorld(t, webKey)
		w.place("a")
		w.restart()
		w.works.Open()
		w.write(deployment)
		w.store.GuessClaim(w.templates[webKey].GroupVersionKind(), w.templates[webKey])
		if winner != w.policy.Name {
			w.place("b")
			w.policy.Name, w.policy.Labels[policyv1alpha1.IDLabel], w.policy.Spec.Priority = winner, winner, new(int32(1))
			w.watch()
		}
		if w.reconcile(math.MaxInt); !slices.Equal(w.writes, want) || match.ClaimOn(w.templates[webKey]).Name != winner {
			t.Errorf("wrote %v and the claim of %v, want %v and that of %s", w.writes, match.ClaimOn(w.templates[webKey]), want, winner)
		}
	}
}

func TestAQuotaHoldsItsNamesakeEvenIfAWriteFails(t *testing.T) {
	w := newWorld(t, quotaKey)
	w.assign("a")
	w.restart()
	w.settle()
	w.write(`{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: cpu, uid: namesake}}`)
	w.place("c")
	w.policy.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "v1", Kind: "ResourceQuota", Namespace: "shop", Name: "cpu"}}
	w.assign("b")
	w.watch()

	w.allowed, w.writes = 0, nil
	if result := w.store.Reconcile(quotaKey, w); !errors.Is(result.Err, errCrashed) || result.Render.Problem == nil {
		t.Errorf("got the error %v, and rendered with the problem %v", result.Err, result.Render.Problem)
	}
}
