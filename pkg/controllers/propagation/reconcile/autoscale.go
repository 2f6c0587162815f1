package reconcile

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
)

// unreadDelay is how soon a label is looked at again that an HPA which has not been read yet may account for.
const unreadDelay = 5 * time.Second

// scaled records the members' counts whose total the hub has written to a template, until the binding accepts that.
type scaled struct {
	counts *memberhpa.Counts
	// uid and generation are the template's after the write, and acceptedHash is the binding's before it.
	uid          types.UID
	generation   int64
	acceptedHash string
}

// followAutoscalers keeps the template's retain-replicas label in step with the HPAs, and its count with the members.
func (s *scope) followAutoscalers() error {
	if !s.live() {
		return nil
	}
	if err := s.markAutoscaled(); err != nil {
		return err
	}
	// A Lazy policy would take the hub's write for the user's edit that it is waiting for.
	if s.Policy == nil || s.Dormant || s.Problem != nil || !memberhpa.MembersDecide(s.Template, s.Binding) {
		return nil
	}
	counts := s.Reports(s.Binding).ReplicaCounts()
	if !counts.ShouldUpdate(s.Template) {
		return nil
	}
	if err := s.write(ScaleTemplate{counts.Total}, "writing the members' replicas to the object"); err != nil {
		return err
	}
	s.Memory.scaled = &scaled{counts, s.Template.GetUID(), s.Template.GetGeneration(), s.Binding.Spec.TemplateHash}
	return nil
}

func (s *scope) markAutoscaled() error {
	autoscaled, unsure := s.ledgers.Autoscalers.Scales(s.Key)
	current := memberhpa.MarksOn(s.Template)
	wanted := current.For(autoscaled)
	if wanted == current || object.Reserved(s.Key, s.Template.GetLabels()) {
		return nil
	}
	if !autoscaled && unsure {
		s.requeueAt(s.Now.Add(unreadDelay))
		return nil
	}
	patch := templates.PatchTo(s.Template,
		map[string]string{workv1alpha1.RetainReplicasLabel: wanted.Label}, map[string]string{flotillav1alpha1.AutoscaledAnnotation: wanted.Annotation})
	return s.write(PatchTemplate(patch), "writing the retain-replicas label")
}

// adoptCounts keeps the scheduler from working against the members' own counts. next has just accepted its template.
func (s *scope) adoptCounts(next *binding.Binding) {
	if !memberhpa.MembersDecide(s.Template, s.Binding) || !binding.Divided(next) || len(next.Spec.Clusters)+len(next.Spec.GracefulEvictionTasks) == 0 {
		return
	}
	counts := s.Reports(s.Binding).ReplicaCounts()
	// If a member has scaled again meanwhile, the hub's own total would pass for a user's, which can drop a cluster.
	if last := s.Memory.scaled; last != nil && s.isTemplate(last.uid) && last.generation == s.Template.GetGeneration() && last.acceptedHash == s.Binding.Spec.TemplateHash {
		counts = last.counts
	}
	memberhpa.AdoptCounts(next, s.Binding, counts)
}
