package store_test

import (
	"cmp"
	"math"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/store"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// world is one object's stored state and copies, which outlast the Store of a hub. It is that Store's Hub and templates.
type world struct {
	reconcile.DryRun

	t         *testing.T
	key       object.Key
	templates map[object.Key]*unstructured.Unstructured
	policy    *match.Policy
	stored    reconcile.Objects

	copies, deleted sets.Set[string]

	store *store.Store
	works *workstore.Store
	// writes and err are those of the last reconcile, which crashed if it wanted more writes than allowed.
	writes  []string
	allowed int
	err     error
}

func newWorld(t *testing.T, key object.Key) *world {
	w := &world{t: t, key: key, templates: map[object.Key]*unstructured.Unstructured{}, copies: sets.New[string](), deleted: sets.New[string]()}
	w.Stored = func(object.Key, revisions.ID) (*rollout.Snapshot, error) {
		t.Error("a binding names a revision that is not stored")
		return nil, revisions.ErrLost
	}
	w.write(namespace)
	return w
}

func (w *world) write(text string) {
	template := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), template); err != nil {
		w.t.Fatal(err)
	}
	template.SetResourceVersion(w.NextVersion())
	w.templates[object.KeyOf(template)] = template
}

func (w *world) place(clusters ...string) {
	w.policy = &match.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "policy", ResourceVersion: w.NextVersion()}}
	w.policy.Labels = map[string]string{policyv1alpha1.IDLabel: "policy"}
	w.policy.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}}
	w.policy.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: clusters}
}

func (w *world) assign(cluster string) {
	q := cmp.Or(w.stored.Quota.DeepCopy(), &quota.Quota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cpu", UID: "first", Finalizers: []string{flotillav1alpha1.QuotaFinalizer}},
	})
	q.Spec.Overall = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	q.Spec.StaticAssignments = []policyv1alpha1.StaticAssignment{{ClusterName: cluster, Hard: q.Spec.Overall}}
	q.ResourceVersion, q.Generation, w.stored.Quota = w.NextVersion(), q.Generation+1, q
}

func terminating[T metav1.Object](w *world, obj T) T {
	obj.SetDeletionTimestamp(new(metav1.Now()))
	obj.SetResourceVersion(w.NextVersion())
	return obj
}

// restart replaces the Store by one that has only what is stored.
func (w *world) restart() {
	w.works = workstore.NewStore()
	w.store = store.New(store.Config{
		HubID: "hub", Templates: w, Works: w.works, Capacity: capacity.NewLedger(), Usage: quota.NewLedger(),
		Enqueue: func(priorityqueue.AddOpts, ...object.Key) {}, EnqueueStatus: func(object.Key) {},
	})
	for _, name := range []string{"a", "b", "c"} {
		cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
		cluster.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue}}
		cluster.Status.APIEnablements = []clusterv1alpha1.APIEnablement{
			{GroupVersion: "apps/v1", Resources: []clusterv1alpha1.APIResource{{Name: "deployments", Kind: "Deployment"}}},
		}
		w.notify(cluster)
	}
	w.watch()
	w.store.Load(w.key, false)
	w.store.Start()
}

// watch gives the Store's handlers what is stored.
func (w *world) watch() {
	for _, obj := range []metav1.Object{w.policy, w.stored.Binding, w.stored.Withdrawal, w.stored.Quota} {
		if !reflect.ValueOf(obj).IsNil() {
			w.notify(obj)
		}
	}
}

func (w *world) notify(obj metav1.Object) {
	for _, watch := range w.store.Watches() {
		if reflect.TypeOf(watch.Kind) == reflect.TypeOf(obj) {
			watch.Handle(obj, false)
		}
	}
}

func (w *world) reconcile(allowed int) {
	w.writes, w.allowed = nil, allowed
	w.err = w.store.Reconcile(w.key, w).Err
}

func (w *world) settle() {
	for range 4 {
		if w.reconcile(math.MaxInt); w.err != nil {
			w.t.Fatal(w.err)
		}
		w.runMembers()
	}
}

// runMembers does what each Work asks for.
func (w *world) runMembers() {
	for _, work := range w.works.Of(w.key) {
		switch name := copyOf(work); {
		case work.DeletionTimestamp != nil:
			w.copies.Delete(name)
			w.deleted.Insert(name)
			done := workv1alpha1.WorkStatus{Withdrawn: work.Annotations[flotillav1alpha1.WithdrawalAnnotation]}
			if err := w.works.Cluster(workstore.ClusterOf(work)).Report(w.t.Context(), w.key, work, done); err != nil {
				w.t.Fatal(err)
			}
		case work.Annotations[flotillav1alpha1.HeldAnnotation] == "":
			w.copies.Insert(name)
		}
	}
}

// checkEveryCopyIsNamed asks for a Work for each copy, unless a Namespace's finalizer names them all.
func (w *world) checkEveryCopyIsNamed() {
	if template := w.templates[w.key]; template != nil && render.HasNamespaceFinalizer(template) {
		return
	}
	unnamed := w.copies.Clone()
	for _, work := range w.works.Of(w.key) {
		unnamed.Delete(copyOf(work))
	}
	if len(unnamed) > 0 {
		w.t.Errorf("nothing that is stored names the copies %v", sets.List(unnamed))
	}
}

func copyOf(work *workv1alpha1.Work) string {
	return workstore.ClusterOf(work) + "/" + manifest.TemplateUID(work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured))
}

func (w *world) Apply(key object.Key, write reconcile.Write, stored *reconcile.Objects) error {
	if len(w.writes) == w.allowed {
		return errCrashed
	}
	w.writes = append(w.writes, reflect.TypeOf(write).Name())
	before := *stored
	err := w.DryRun.Apply(key, write, stored)
	if w.stored = *stored; stored.Template != before.Template {
		w.templates[key] = stored.Template
	}
	w.store.Assume(key, before, *stored)
	return err
}

func (*world) Want(schema.GroupVersionKind)       {}
func (*world) Keys(schema.GroupKind) []object.Key { return nil }

func (w *world) Get(key object.Key) templates.Lookup {
	template := w.templates[key]
	if template == nil {
		return templates.Lookup{State: templates.Absent}
	}
	return templates.Lookup{State: templates.Present, Newest: template, ByAPIVersion: map[string]*unstructured.Unstructured{template.GetAPIVersion(): template}}
}
