package propagation

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
)

const (
	// Members that scale within this time share one write of the template.
	scaleDelay = 250 * time.Millisecond
	// unreadDelay is how soon a label is looked at again that an HPA not read yet may account for.
	unreadDelay = 5 * time.Second
	// summedFor outlasts the retries of a binding's write.
	summedFor = 10 * time.Minute
)

// autoscalers leaves replica counts to members' HPAs.
type autoscalers struct {
	c *Controller

	mu sync.RWMutex
	// targets holds what each propagated HPA scales: unread, if the hub has not read the HPA yet.
	targets map[object.Key]object.Key
	// scaled counts the HPAs of each target.
	scaled map[object.Key]int
	// summed holds, by unaccepted, the Counts whose total the hub has written to a template.
	summed *cache.Expiring
}

// unaccepted names a version of a template for as long as its binding stands for the one before.
type unaccepted struct {
	uid          types.UID
	generation   int64
	acceptedHash string
}

func versionOf(template metav1.Object, b *binding.Binding) unaccepted {
	return unaccepted{template.GetUID(), template.GetGeneration(), b.Spec.TemplateHash}
}

// unread stands for any object of a namespace.
func unread(namespace string) object.Key { return object.Key{Namespace: namespace} }

func newAutoscalers(c *Controller) *autoscalers {
	return &autoscalers{c: c, targets: map[object.Key]object.Key{}, scaled: map[object.Key]int{}, summed: cache.NewExpiring()}
}

func (a *autoscalers) hooks() hooks {
	return hooks{
		bound: a.bound,
		published: func(p *pass) {
			if p.binding != nil && (p.last == nil || p.last.Generation != p.binding.Generation) {
				a.wakeIfScaled(p.key)
			}
		},
		reported: func(key object.Key, _, _ *workv1alpha1.Work) { a.wakeIfScaled(key) },
	}
}

// bound notes what an HPA scales, and wakes the objects that gain or lose it.
func (a *autoscalers) bound(key object.Key, b *binding.Binding) {
	if key.GroupKind() != memberhpa.Kind {
		return
	}
	w := a.c.withdrawals.Get(key)
	placed := binding.WantedClusters(b).Len() > 0 || b == nil && w != nil && w.Spec.LastPlacement != nil
	hpa := a.c.templates.Get(key).Newest

	a.mu.Lock()
	defer a.mu.Unlock()
	before, was := a.targets[key]
	after := unread(key.Namespace)
	if hpa != nil {
		after = memberhpa.TargetOf(hpa)
	} else if was {
		after = before
	}
	if was && placed && before == after {
		return
	}
	if was {
		delete(a.targets, key)
		a.count(before, -1)
	}
	if placed {
		a.targets[key] = after
		a.count(after, 1)
	}
}

func (a *autoscalers) count(target object.Key, change int) {
	if a.scaled[target] += change; a.scaled[target] == 0 {
		delete(a.scaled, target)
	}
	if target != unread(target.Namespace) {
		a.c.specQueue.AddWithOpts(a.c.urgency(), target)
	}
}

// wakeIfScaled asks for a pass if the members have chosen other counts than the hub has.
func (a *autoscalers) wakeIfScaled(key object.Key) {
	if key.GroupKind() != memberhpa.ScaledKind {
		return
	}
	b := a.c.bindings.Get(key)
	if b == nil || !binding.Divided(b) {
		return
	}
	if template := a.c.templates.Get(key).Newest; memberhpa.MembersDecide(template, b) {
		if counts := a.c.reports(key, b, a.c.fleet.Load()).ReplicaCounts(); counts.ShouldUpdate(template) || counts.DifferFrom(b) {
			a.c.specQueue.AddAfter(key, scaleDelay)
		}
	}
}

// followAutoscalers keeps the template's retain-replicas label in step with the HPAs, and its count with the members.
func (p *pass) followAutoscalers(ctx context.Context) error {
	if p.template == nil || p.template.GetDeletionTimestamp() != nil {
		return nil
	}
	if err := p.markAutoscaled(ctx); err != nil {
		return err
	}
	// A Lazy policy would take the hub's write for the user's edit that it is waiting for.
	if p.policy == nil || p.dormant || p.problem != nil || !memberhpa.MembersDecide(p.template, p.binding) {
		return nil
	}
	counts := p.reports(p.key, p.binding, p.view).ReplicaCounts()
	if !counts.ShouldUpdate(p.template) {
		return nil
	}
	scaled, err := p.templates.SetReplicas(ctx, p.template, counts.Total)
	if err != nil {
		return fmt.Errorf("writing the members' replicas to the object: %w", err)
	}
	p.template = scaled
	p.autoscalers.summed.Set(versionOf(scaled, p.binding), counts, summedFor)
	return nil
}

func (p *pass) markAutoscaled(ctx context.Context) error {
	p.autoscalers.mu.RLock()
	scaled, unsure := p.autoscalers.scaled[p.key] > 0, p.autoscalers.scaled[unread(p.key.Namespace)] > 0
	p.autoscalers.mu.RUnlock()

	current := memberhpa.MarksOn(p.template)
	wanted := current.For(scaled)
	if wanted == current || object.Reserved(p.key, p.template.GetLabels()) {
		return nil
	}
	if !scaled && unsure {
		p.specQueue.AddAfter(p.key, unreadDelay)
		return nil
	}
	marked, err := p.templates.PatchMetadata(ctx, p.template, templates.MetadataPatch{
		Labels:      changes(p.template.GetLabels(), map[string]string{workv1alpha1.RetainReplicasLabel: wanted.Label}),
		Annotations: changes(p.template.GetAnnotations(), map[string]string{flotillav1alpha1.AutoscaledAnnotation: wanted.Annotation}),
	})
	if err != nil {
		return fmt.Errorf("writing the retain-replicas label: %w", err)
	}
	p.template = marked
	return nil
}

// adopt keeps the scheduler from working against the members' own counts. The binding has just accepted its template.
func (a *autoscalers) adopt(p *pass, next *binding.Binding) {
	if !memberhpa.MembersDecide(p.template, p.binding) || !binding.Divided(next) || len(next.Spec.Clusters)+len(next.Spec.GracefulEvictionTasks) == 0 {
		return
	}
	counts := p.reports(p.key, p.binding, p.view).ReplicaCounts()
	// If a member has scaled again meanwhile, the hub's own total would pass for a user's, which can drop a cluster.
	if summed, found := a.summed.Get(versionOf(p.template, p.binding)); found {
		counts = summed.(*memberhpa.Counts)
	}
	memberhpa.AdoptCounts(next, p.binding, counts)
}
