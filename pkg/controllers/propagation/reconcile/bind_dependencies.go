package reconcile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
)

// DelayPerParent is how long a dependency waits for each parent that it has, so that the changes of many share one write.
const DelayPerParent = 20 * time.Millisecond

// declareDependencies lists, on a binding that has just accepted its template, what that template needs. Each of those
// objects then works out its own requiredBy, so no reconcile writes another object's binding.
func (s *scope) declareDependencies(next *binding.Binding) error {
	if s.awaitsParent() {
		return errors.New("waiting for the deleted binding of an object that may need this one to come back")
	}
	if !next.Spec.PropagateDeps || next.Namespace == "" {
		delete(next.Annotations, workv1alpha2.DependenciesAnnotation)
		return nil
	}
	var declared dependency.Declaration
	asked, err := s.Content.Rules.Dependencies(s.Template)
	if err == nil {
		declared, err = dependency.Declare(s.Key, slices.Concat(asked, s.revision.needs))
	}
	if err != nil {
		s.AddEvent(Warning, s.Template, "GetDependenciesFailed", err.Error())
		return fmt.Errorf("reading the dependencies: %w", err)
	}
	if next.Annotations[workv1alpha2.DependenciesAnnotation] == declared.Annotation && s.Binding.Spec.TemplateHash == next.Spec.TemplateHash {
		return nil
	}
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, workv1alpha2.DependenciesAnnotation, declared.Annotation)
	s.AddEvent(Routine, s.Template, "GetDependenciesSucceed", fmt.Sprintf("The object has %d dependencies.", len(declared.Needs)))
	if ignored := declared.Ignored; len(ignored) > 0 {
		s.AddEvent(Warning, s.Template, "GetDependenciesFailed", fmt.Sprintf(
			"Ignored %d that are in another namespace or stay on the hub: %s", len(ignored), strings.Join(ignored[:min(len(ignored), 3)], ", ")))
	}
	return nil
}

// required reports whether some binding or Workload depends on the template, which exists.
func (s *scope) required() bool {
	return len(s.requirement(s.Binding).RequiredBy) > 0 || s.awaitsParent() || s.Queue.Route.Member != ""
}

// awaitsParent reports whether the object lost its binding together with one that may be its parent's.
func (s *scope) awaitsParent() bool {
	last := s.LastPlacement()
	return s.Binding == nil && s.Policy == nil && last != nil && s.isTemplate(last.TemplateUID) && len(last.Clusters) == 0 &&
		s.ledgers.Dependencies.HasUnknownNeeds(s.Key.Namespace)
}

// setRequiredBy gives a binding its requiredBy, and what it inherits from those bindings. The template may be unknown.
// Copies are withdrawn by the stored binding, so the settings of a parent that has just left still apply to them.
func (s *scope) setRequiredBy(next *binding.Binding) {
	if s.Queue.Route.Require(next, s.Clusters.ByName) {
		return
	}
	target := next
	if s.Binding == nil {
		// The index still has the entries of a binding that was deleted.
		target = nil
	}
	requirement := s.requirement(target)
	if requirement.Apply(next); requirement.Interim {
		s.requeueAt(s.Now.Add(DelayPerParent))
	}
}

func (s *scope) requirement(b *binding.Binding) dependency.Requirement {
	target := dependency.Target{Key: s.Key, Binding: b, Unknown: s.Template == nil}
	if s.Template != nil {
		target.Labels = s.Template.GetLabels()
	}
	return s.ledgers.Dependencies.Require(target)
}

// announceConflict adds an Event for a disagreement among the object's parents, once.
func (s *scope) announceConflict() {
	var conflict string
	if s.Binding != nil && len(s.Binding.Spec.RequiredBy) > 1 {
		conflict = s.requirement(s.Binding).Conflict(s.Binding)
	}
	if conflict != "" && conflict != s.Memory.conflict {
		s.AddEvent(Warning, binding.AsObject(s.Binding), "DependencyPolicyConflict", conflict)
	}
	s.Memory.conflict = conflict
}

// Meeting returns the objects that meet a need. One that is created or relabelled later is reconciled anyway.
func (l *Ledgers) Meeting(need dependency.Need, namespace string) []object.Key {
	if need.Selector == nil {
		return []object.Key{need.Key(namespace)}
	}
	return slices.DeleteFunc(l.Templates.Keys(need.Kind.GroupKind()), func(key object.Key) bool {
		if key.Namespace != namespace {
			return true
		}
		template := l.Templates.Get(key).Newest
		return template != nil && !need.Selector.Matches(labels.Set(template.GetLabels()))
	})
}
