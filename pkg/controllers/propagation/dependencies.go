package propagation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// A dependency waits this long for each parent that it has, so that the changes of many share one write.
const (
	delayPerParent = 20 * time.Millisecond
	maxParentDelay = time.Second
)

// dependencies makes objects follow those that need them. A parent's pass stores what it needs on its own binding and
// wakes those objects. Each of them then works out its own requiredBy, so no pass writes another object's binding.
type dependencies struct {
	c     *Controller
	index *dependency.Index
	// conflicts holds, by object, the disagreement last announced.
	conflicts sync.Map
}

func newDependencies(c *Controller) *dependencies {
	return &dependencies{c: c, index: dependency.NewIndex()}
}

func (d *dependencies) hooks() hooks {
	return hooks{bound: d.bound, published: d.published, reported: d.reported, kinds: d.index.Kinds}
}

// reported brings a pass to a parent that keeps dependencies for the sake of its earlier pods.
func (d *dependencies) reported(key object.Key, _, _ *workv1alpha1.Work) {
	if d.index.Rolling(key) {
		d.c.specQueue.AddAfter(key, confirmationDelay)
	}
}

// required reports whether some binding or Workload depends on the pass's template, which exists.
func (d *dependencies) required(p *pass) bool {
	return len(d.requirement(p, p.binding).RequiredBy) > 0 || d.undecided(p) || p.queue.Route.Member != ""
}

// undecided reports whether the object lost its binding together with one that may be its parent's.
func (d *dependencies) undecided(p *pass) bool {
	if p.binding != nil || p.policy != nil || p.withdrawal == nil {
		return false
	}
	last := p.withdrawal.Spec.LastPlacement
	return last != nil && last.TemplateUID == p.template.GetUID() && len(last.Clusters) == 0 && d.index.HasUnknownNeeds(p.key.Namespace)
}

// declare lists, on a binding that has just accepted its template, what that template needs.
func (d *dependencies) declare(p *pass, b *binding.Binding) error {
	if d.undecided(p) {
		return errors.New("waiting for the deleted binding of an object that may need this one to come back")
	}
	if !b.Spec.PropagateDeps || b.Namespace == "" {
		delete(b.Annotations, workv1alpha2.DependenciesAnnotation)
		return nil
	}
	var declared dependency.Declaration
	asked, err := p.content.Rules.Dependencies(p.template)
	if err == nil {
		declared, err = dependency.Declare(p.key, slices.Concat(asked, p.staging.needs))
	}
	if err != nil {
		p.Recorder.Warning(p.template, "GetDependenciesFailed", err.Error())
		return fmt.Errorf("reading the dependencies: %w", err)
	}
	if b.Annotations[workv1alpha2.DependenciesAnnotation] == declared.Annotation && p.binding.Spec.TemplateHash == b.Spec.TemplateHash {
		return nil
	}
	metav1.SetMetaDataAnnotation(&b.ObjectMeta, workv1alpha2.DependenciesAnnotation, declared.Annotation)
	p.Recorder.Routine(p.template, "GetDependenciesSucceed", fmt.Sprintf("The object has %d dependencies.", len(declared.Needs)))
	if ignored := declared.Ignored; len(ignored) > 0 {
		p.Recorder.Warning(p.template, "GetDependenciesFailed", fmt.Sprintf(
			"Ignored %d that are in another namespace or stay on the hub: %s", len(ignored), strings.Join(ignored[:min(len(ignored), 3)], ", ")))
	}
	return nil
}

// require gives a binding its requiredBy, and what it inherits from those bindings. The template may be unknown.
// Copies are withdrawn by the stored binding, so the settings of a parent that has just left still apply to them.
func (d *dependencies) require(p *pass, next *binding.Binding) {
	if p.queue.Route.Require(next, p.view.byName) {
		return
	}
	target := next
	if p.binding == nil {
		// The index still has the entries of a binding that was deleted.
		target = nil
	}
	requirement := d.requirement(p, target)
	requirement.Apply(next)
	if requirement.Interim {
		p.specQueue.AddAfter(p.key, delayPerParent)
	}
}

func (d *dependencies) requirement(p *pass, b *binding.Binding) dependency.Requirement {
	target := dependency.Target{Key: p.key, Binding: b, Unknown: p.template == nil}
	if p.template != nil {
		target.Labels = p.template.GetLabels()
	}
	return d.index.Require(target)
}

// releaseOn returns the clusters where a released parent needs b's copy, whether or not b has recorded that yet.
func (d *dependencies) releaseOn(p *pass, b *binding.Binding) sets.Set[string] {
	return dependency.ReleaseOn(b).Union(d.requirement(p, b).ReleaseOn)
}

// published announces a disagreement among an object's parents, once.
func (d *dependencies) published(p *pass) {
	var conflict string
	if p.binding != nil && len(p.binding.Spec.RequiredBy) > 1 {
		conflict = d.requirement(p, p.binding).Conflict(p.binding)
	}
	if conflict == "" {
		d.conflicts.Delete(p.key)
	} else if announced, _ := d.conflicts.Swap(p.key, conflict); announced != conflict {
		p.Recorder.Warning(stored(p.binding), "DependencyPolicyConflict", conflict)
	}
}

// bound updates the index, and wakes the objects that this may concern.
func (d *dependencies) bound(key object.Key, b *binding.Binding) {
	last := d.c.outcomeOf(key)
	if key.Namespace == "" || b == nil && last != nil {
		// A binding that has gone keeps its say until a Withdrawal names its copies.
		return
	}
	state, rendered := dependency.State{Binding: b, Withdrawal: d.c.withdrawals.Get(key)}, last != nil && last.binding == b
	if rendered {
		state.Held, state.Works = d.held(key), d.c.Works.Of(key)
		state.Dependencies = func(manifest *unstructured.Unstructured) ([]interpreter.Dependency, error) {
			return d.c.kinds.rules(manifest.GroupVersionKind()).Dependencies(manifest)
		}
		if !d.c.shadow {
			state.Rolling = func() sets.Set[string] { return d.rolling(key, b) }
		}
	} else {
		state.Held = binding.WantedClusters(b)
	}
	change := d.index.Update(key, state)
	for _, need := range change.After {
		d.c.templates.Want(need.Kind)
	}
	concerned := sets.New(change.Dependencies...)
	for _, need := range slices.Concat(change.Before, change.After) {
		concerned.Insert(d.meeting(need, key.Namespace)...)
	}
	for dependent := range concerned {
		opts := d.c.urgency()
		opts.After = min(time.Duration(d.index.ParentCount(dependent))*delayPerParent, maxParentDelay)
		d.c.specQueue.AddWithOpts(opts, dependent)
	}
	d.c.specQueue.AddWithOpts(d.c.urgency(), change.Releasing...)
	if change.Moved && rendered {
		d.c.Recorder.Routine(stored(b), "SyncScheduleResultToDependenciesSucceed", "Passed its clusters on to its dependencies.")
	}
}

// held returns the clusters whose Work is held.
func (d *dependencies) held(key object.Key) sets.Set[string] {
	held := sets.New[string]()
	for _, work := range d.c.Works.Of(key) {
		if ptr.Deref(work.Spec.SuspendDispatching, false) {
			held.Insert(workstore.ClusterOf(work))
		}
	}
	return held
}

// rolling returns the clusters that are not known to have replaced every pod of an earlier version.
func (d *dependencies) rolling(key object.Key, b *binding.Binding) sets.Set[string] {
	rolling, reports := sets.New[string](), d.c.reports(key, b, d.c.fleet.Load())
	for cluster := range binding.WantedClusters(b) {
		if reports.RolloutCopy(cluster).Health != rollout.Healthy ||
			interpreter.HasEarlierPods(key.GroupKind(), reports.Works[cluster].Status.ManifestStatuses[0].Status) {
			rolling.Insert(cluster)
		}
	}
	return rolling
}

// meeting returns the objects that meet a need. One that is created or relabelled later gets a pass anyway.
func (d *dependencies) meeting(need dependency.Need, namespace string) []object.Key {
	if need.Selector == nil {
		return []object.Key{need.Key(namespace)}
	}
	return slices.DeleteFunc(d.c.templates.Keys(need.Kind.GroupKind()), func(key object.Key) bool {
		if key.Namespace != namespace {
			return true
		}
		template := d.c.templates.Get(key).Newest
		return template != nil && !need.Selector.Matches(labels.Set(template.GetLabels()))
	})
}
