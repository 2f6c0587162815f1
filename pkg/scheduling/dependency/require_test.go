package dependency

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// Every object here is a Deployment in one namespace, so that any can need any other.
func keyOf(name string) object.Key {
	return object.Key{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: name}
}

// hub plays the controller: it stores bindings, and gives each object that an update affects one reconcile.
type hub struct {
	*testing.T

	index    *Index
	bindings map[string]*binding.Binding
	held     map[string]sets.Set[string]
	labels   map[string]string
	// history has every version of the binding of "dep".
	history []string
}

type option func(*binding.Binding)

func needing(name string) option {
	return annotated(fmt.Sprintf(`[{"apiVersion":"apps/v1","kind":"Deployment","namespace":"shop","name":%q}]`, name))
}

func annotated(text string) option {
	return func(b *binding.Binding) {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, workv1alpha2.DependenciesAnnotation, text)
	}
}

func overwriting(b *binding.Binding) { b.Spec.ConflictResolution = policyv1alpha1.ConflictOverwrite }
func preserving(b *binding.Binding)  { b.Spec.PreserveResourcesOnDeletion = new(true) }

func evicting(cluster string, mode policyv1alpha1.PurgeMode) option {
	return func(b *binding.Binding) {
		b.Spec.GracefulEvictionTasks = append(b.Spec.GracefulEvictionTasks, workv1alpha2.GracefulEvictionTask{FromCluster: cluster, PurgeMode: mode})
	}
}

func newBinding(name string) *binding.Binding {
	b := &binding.Binding{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: keyOf(name).BindingName(), Labels: map[string]string{workv1alpha2.IDLabel: "id-" + name},
	}}
	b.Spec.Resource.UID = types.UID(name)
	return b
}

// place gives an object a policy.
func (h *hub) place(name, clusters string, options ...option) {
	b := newBinding(name)
	b.Labels[policyv1alpha1.IDLabel], b.Spec.Placement = "policy", &policyv1alpha1.Placement{}
	for _, cluster := range strings.Fields(clusters) {
		b.Spec.Clusters = append(b.Spec.Clusters, workv1alpha2.TargetCluster{Name: cluster, Replicas: 3})
	}
	if old := h.bindings[name]; old != nil {
		b.Spec.RequiredBy = old.Spec.RequiredBy
	}
	for _, option := range options {
		option(b)
	}
	h.store(name, b, nil)
}

func (h *hub) hold(name string, clusters ...string) {
	h.held[name] = sets.New(clusters...)
	h.store(name, h.bindings[name], nil)
}

func (h *hub) remove(name string, spec flotillav1alpha1.WithdrawalSpec) {
	h.store(name, nil, &flotillav1alpha1.Withdrawal{Spec: spec})
}

func (h *hub) store(name string, b *binding.Binding, w *flotillav1alpha1.Withdrawal) {
	h.bindings[name] = b
	if name == "dep" {
		h.history = append(h.history, describe(b))
	}
	change := h.index.Update(keyOf(name), State{Binding: b, Withdrawal: w, Held: h.held[name]})
	for _, key := range change.Dependencies {
		h.reconcile(key.Name)
	}
	for _, need := range slices.Concat(change.Before, change.After) {
		if h.reconcile(need.Name); need.Selector != nil {
			h.reconcile("dep")
		}
	}
}

func (h *hub) require(name string) Requirement {
	target := Target{Key: keyOf(name), Binding: h.bindings[name]}
	if name == "dep" {
		target.Labels = h.labels
	}
	return h.index.Require(target)
}

func (h *hub) reconcile(name string) {
	r, next := h.require(name), h.bindings[name].DeepCopy()
	if next == nil {
		next = newBinding(name)
	}
	before := describe(next)
	if r.Apply(next); describe(next) != before {
		h.store(name, next, nil)
	}
	if r.Interim {
		h.reconcile(name)
	}
}

func describe(b *binding.Binding) string {
	if b == nil {
		return "no binding"
	}
	var parts []string
	for _, entry := range b.Spec.RequiredBy {
		parts = append(parts, strings.TrimSuffix(entry.Name, "-deployment")+":"+strings.Join(sets.List(clustersOf(entry)), ","))
	}
	if b.Spec.ConflictResolution == policyv1alpha1.ConflictOverwrite {
		parts = append(parts, "overwrite")
	}
	if ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false) {
		parts = append(parts, "preserve")
	}
	if clusters := b.Annotations[flotillav1alpha1.ReleaseOnAnnotation]; clusters != "" {
		parts = append(parts, "release:"+clusters)
	}
	return strings.Join(parts, " ")
}

func (h *hub) expect(name, want string) {
	h.Helper()
	if got := describe(h.bindings[name]); got != want {
		h.Fatalf("%s: got %q, want %q", name, got, want)
	}
}

func (h *hub) expectConflict(overwrite, preserve bool) {
	h.Helper()
	got := h.require("dep").Conflict(h.bindings["dep"])
	if strings.Contains(got, "ConflictResolution conflicted (Overwrite vs Abort)") != overwrite ||
		strings.Contains(got, "PreserveResourcesOnDeletion conflicted (true vs false)") != preserve || (got != "") != (overwrite || preserve) {
		h.Fatalf("got the conflict %q, want one over Overwrite: %t, over preservation: %t", got, overwrite, preserve)
	}
}

// releasing returns a Withdrawal that leaves a template's copies running.
func releasing(template types.UID, clusters ...string) flotillav1alpha1.WithdrawalSpec {
	var spec flotillav1alpha1.WithdrawalSpec
	for _, cluster := range clusters {
		spec.Entries = append(spec.Entries, flotillav1alpha1.WithdrawalEntry{Cluster: cluster, TemplateUID: template, Preserve: true})
	}
	return spec
}

func TestRequire(t *testing.T) {
	var gone flotillav1alpha1.WithdrawalSpec
	coming := flotillav1alpha1.WithdrawalSpec{LastPlacement: &flotillav1alpha1.LastPlacement{Clusters: []workv1alpha2.TargetCluster{{Name: "m1"}}}}
	selecting := annotated(`[{"apiVersion":"apps/v1","kind":"Deployment","labelSelector":{"matchLabels":{"for":"a"}}}]`)

	for name, play := range map[string]func(h *hub){
		"parents come and go": func(h *hub) {
			h.place("b", "m2 m3", needing("dep"))
			h.place("a", "m2 m1", needing("dep"))
			h.expect("dep", "a:m1,m2 b:m2,m3")
			h.remove("a", gone)
			h.expect("dep", "b:m2,m3")
			if got := h.bindings["dep"].Labels; len(got) != 2 || got[DependedByLabel("shop", "b-deployment")] != "id-b" {
				h.Fatalf("got the labels %v", got)
			}
			h.place("b", "m2 m3")
			h.expect("dep", "")
			if len(h.index.namespaces) != 0 {
				h.Fatal("the index is not empty")
			}
		},
		"an eviction keeps it unless it purges directly": func(h *hub) {
			h.place("a", "m3", needing("dep"), evicting("m1", policyv1alpha1.PurgeGracefully), evicting("m2", policyv1alpha1.PurgeDirectly))
			h.expect("dep", "a:m1,m3")
		},
		"it stays where the parent is held": func(h *hub) {
			h.place("a", "m1 m2", needing("dep"))
			h.hold("a", "m1")
			h.place("a", "m1 m2", needing("other"))
			h.expect("dep", "a:m1")
			h.expect("other", "a:m1,m2")
			h.place("a", "m1 m2")
			h.hold("a", "m1", "m2")
			h.expect("dep", "a:m1")
			h.hold("a")
			h.expect("dep", "")
		},
		"a spoilt annotation takes nothing away": func(h *hub) {
			h.place("a", "m1", needing("dep"))
			h.place("a", "m1", annotated("{"))
			h.expect("dep", "a:m1")
		},
		"an edited annotation reaches no other namespace": func(h *hub) {
			h.place("a", "m1", annotated(`[{"apiVersion":"apps/v1","kind":"Deployment","namespace":"bank","name":"dep"}]`))
			if kinds := h.index.Kinds(); len(kinds) != 0 {
				h.Fatalf("it needs %v", kinds)
			}
		},
		"it waits for a binding to come back, after a restart too": func(h *hub) {
			h.place("a", "m1", needing("dep"), overwriting)
			h.index = NewIndex()
			h.store("dep", h.bindings["dep"], nil)
			h.remove("a", coming)
			h.expect("dep", "a:m1 overwrite")
			if !h.index.HasUnknownNeeds("shop") {
				h.Fatal("the namespace is decided")
			}
			h.remove("a", gone)
			h.expect("dep", "")
		},
		"labels": func(h *hub) {
			h.place("a", "m1", selecting)
			h.expect("dep", "no binding")
			if r := h.index.Require(Target{Key: keyOf("dep"), Unknown: true}); len(r.RequiredBy) != 0 {
				h.Fatal("an unknown object gained a parent")
			}
			h.labels = map[string]string{"for": "a"}
			h.reconcile("dep")
			h.expect("dep", "a:m1")
			if r := h.index.Require(Target{Key: keyOf("dep"), Unknown: true}); len(r.RequiredBy) != 1 {
				h.Fatal("an unknown object lost its parent")
			}
			h.labels = nil
			h.reconcile("dep")
			h.expect("dep", "")
		},
		"a member's credentials stay on the hub": func(h *hub) {
			h.labels = map[string]string{"karmada.io/system": "true"}
			h.place("a", "m1", needing("dep"))
			h.expect("dep", "no binding")
		},
		"settings are inherited": func(h *hub) {
			h.place("a", "m1", needing("dep"), overwriting, preserving)
			h.expectConflict(false, false)
			h.place("b", "m2", needing("dep"))
			h.expect("dep", "a:m1 b:m2 overwrite preserve")
			h.expectConflict(true, true)
			h.place("b", "m2", needing("dep"), overwriting)
			h.expectConflict(false, true)
			h.place("b", "m2", needing("dep"), preserving)
			h.expectConflict(true, false)
			h.remove("a", gone)
			h.expect("dep", "b:m2 preserve")
			h.remove("b", gone)
			h.expect("dep", "")
		},
		"its own policy decides": func(h *hub) {
			h.place("dep", "m3")
			h.place("a", "m1", needing("dep"), overwriting, preserving)
			h.place("b", "m2", needing("dep"))
			h.expect("dep", "a:m1 b:m2")
			h.expectConflict(false, false)
		},
		"it is released with an orphaned parent": func(h *hub) {
			h.place("a", "m1", needing("dep"))
			h.remove("a", releasing("a", "m1"))
			if want := []string{"a:m1", "a:m1 release:m1", "release:m1"}; !slices.Equal(h.history, want) {
				h.Fatalf("got %q, want %q", h.history, want)
			}
			h.remove("a", gone)
			h.remove("dep", gone)
			if len(h.index.namespaces) != 0 {
				h.Fatal("the index is not empty")
			}
		},
		"a release outlasts the other parents, and a deleted binding": func(h *hub) {
			h.place("a", "m2", needing("dep"))
			h.place("b", "m2 m3", needing("dep"))
			h.remove("a", releasing("a", "m2"))
			h.remove("a", gone)
			h.expect("dep", "b:m2,m3 release:m2")
			h.remove("dep", coming)
			h.reconcile("dep")
			h.expect("dep", "b:m2,m3 release:m2")
			h.remove("b", gone)
			h.expect("dep", "release:m2")
		},
		"a release holds against its own policy": func(h *hub) {
			h.place("dep", "m3")
			h.place("a", "m1", needing("dep"))
			h.remove("a", releasing("a", "m1"))
			h.expect("dep", "release:m1")
		},
		"a release is read from the Withdrawal after a restart": func(h *hub) {
			h.place("a", "m3", needing("dep"))
			h.place("b", "m1", needing("dep"))
			h.index = NewIndex()
			h.index.Update(keyOf("a"), State{Withdrawal: &flotillav1alpha1.Withdrawal{Spec: releasing("a", "m3")}})
			h.index.Update(keyOf("b"), State{Binding: h.bindings["b"]})
			h.index.Update(keyOf("dep"), State{Binding: h.bindings["dep"]})
			if got := h.index.UnrecordedReleases(keyOf("a")); !got.Equal(sets.New("m3")) {
				h.Fatalf("the Withdrawal waits on %v, want m3", got)
			}
			h.require("dep").Apply(h.bindings["dep"])
			change := h.index.Update(keyOf("dep"), State{Binding: h.bindings["dep"]})
			if got := h.index.UnrecordedReleases(keyOf("a")); got.Len() > 0 || !slices.Equal(change.Releasing, []object.Key{keyOf("a")}) {
				h.Fatalf("the Withdrawal waits on %v and %v are woken, want none and a", got, change.Releasing)
			}
			h.reconcile("dep")
			h.expect("dep", "b:m1 release:m3")
		},
		"a parent that lives on releases only what it has left": func(h *hub) {
			h.place("a", "m1 m2", needing("dep"), preserving)
			back := releasing("a", "m1", "m2")
			back.LastPlacement = &flotillav1alpha1.LastPlacement{TemplateUID: "a"}
			b := h.bindings["a"].DeepCopy()
			h.remove("a", back)
			h.expect("dep", "a:m1,m2 preserve")
			b.Spec.Clusters = b.Spec.Clusters[:1]
			h.store("a", b, &flotillav1alpha1.Withdrawal{Spec: releasing("a", "m1", "m2")})
			h.expect("dep", "a:m1 preserve release:m2")
		},
		"a parent made again at once does not hide a release": func(h *hub) {
			h.place("a", "m1", needing("dep"))
			h.store("a", newBinding("a"), &flotillav1alpha1.Withdrawal{Spec: releasing("earlier", "m1")})
			h.expect("dep", "release:m1")
		},
		"objects that need each other can leave a cluster": func(h *hub) {
			h.place("a", "m1 m2", needing("b"))
			h.place("b", "m3", needing("c"))
			h.place("c", "m3", needing("a"))
			h.expect("c", "b:m1,m2,m3")
			h.place("a", "m1", needing("b"))
			h.expect("a", "c:m3")
			h.expect("b", "a:m1,m3")
			h.expect("c", "b:m1,m3")
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(&hub{T: t, index: NewIndex(), bindings: map[string]*binding.Binding{}, held: map[string]sets.Set[string]{}})
		})
	}
}
