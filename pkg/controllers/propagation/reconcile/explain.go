package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/explain"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// Explain reconciles an object as a dry run, and returns the reasons beside what is stored. It writes nothing and
// reserves nothing, so it can run beside the object's own reconcile. mayListEvents says whether the reader may see the
// Events of the object's namespace.
func Explain(in Snapshot, ledgers *Ledgers, hub *DryRun, mayListEvents bool) explain.Facts {
	s := newScope(in, ledgers.dryRun(in.Key.Namespace), hub)
	f := explain.Facts{Subject: match.Template{Key: s.Key}, Binding: s.Binding, Entries: s.Entries(), Fleet: s.Clusters.ByName, Works: s.Reports(nil).Works}
	if s.Found.State != templates.Present {
		return f
	}
	// The run's own objects move on with its writes, so s keeps the stored ones.
	decided := Run(in, s.ledgers, hub)
	s.choosePolicy()
	f.Subject, f.Template, f.Counted, s.Verdict = s.subject(), s.Template, s.read().HasReplicas(), decided.Verdict
	switch {
	case s.Binding != nil || mayListEvents:
		// It may tell of other objects, such as a quota or a PriorityClass, but so do the binding and the Events.
		s.Problem = decided.Problem
	case s.Policy != nil:
		s.Problem = cmp.Or(s.Problem, s.missingOverrides())
	}
	if s.Queued && s.Content != nil {
		// A reconcile does not count the pods of an object that has no policy.
		s.Verdict = queuegate.Check(s.Template, s.Content.Workload, s.Queue.Workload)
	}
	f.Verdict, f.Workload, f.Dormant, f.Terminating = s.Verdict, s.Queue.Workload, decided.Dormant, s.namespaceTerminating()
	f.Routed = s.Queue.Route.ExcludesPolicies(s.Template)

	switch {
	case s.Policy != nil:
		f.Standings = match.Explain(f.Subject, ledgers.Policies.Candidates(s.Key))
	case f.Routed, f.Terminating, !s.live(), s.Binding != nil && len(s.Binding.Spec.RequiredBy) > 0, render.ShouldAutoPropagate(s.Template):
	case match.ExclusionReason(f.Subject) == "":
		f.Near, f.Parents = match.NearMisses(f.Subject, ledgers.Policies.All()), s.parentsWithoutDependencies()
	}
	if s.Problem != nil && (s.Policy != nil || s.Binding != nil) {
		f.Problem = s.Problem.Error()
	}
	if s.Binding != nil || len(f.Works) > 0 {
		f.Selected = override.Select(s.Template, ledgers.Overrides.Candidates(s.Key))
	}
	if s.Binding != nil {
		f.Placement, f.Failover = s.explainPlacement(), s.pendingEviction()
		f.Dependencies, f.Parents = s.needs(), append(s.parents(), f.Parents...)
		f.Conflict = s.requirement(s.Binding).Conflict(s.Binding)
	}
	return f
}

// explainPlacement asks the scheduler for its reasons about the stored binding, or returns nil if it is not scheduled.
func (s *scope) explainPlacement() *placement.Explanation {
	if s.Problem != nil || !s.schedulable(s.Binding) || s.Content == nil || s.Binding.Spec.TemplateHash != s.Content.Hash {
		return nil
	}
	trial := s.Binding.DeepCopy()
	in := s.scheduleInput(trial)
	failover.ExcludeClusters(trial, in.Clusters, s.Now)
	explained, err := binding.Explain(trial, s.Content, s.ledgers.Scheduler.Complete(s.Key, &trial.Spec, in))
	if err != nil {
		return nil
	}
	return &explained
}

// pendingEviction says why the object has not begun to leave a cluster that it has to, or when it will.
func (s *scope) pendingEviction() string {
	if s.Policy == nil || !binding.ScheduledByHub(s.Binding) || !failover.MayEvict(s.Binding, s.Clusters.ByName) {
		return ""
	}
	switch due, next := failover.DueEvictions(s.Binding, s.failoverInput(s.Binding), s.Memory.Unhealthy); {
	case s.Memory.Obstacle != "":
		return s.Memory.Obstacle
	case len(due) > 0:
		return fmt.Sprintf("the eviction from %s waits for its turn: %s", due[0].FromCluster, due[0].Message)
	case !next.IsZero():
		return "a toleration puts off an eviction until " + next.UTC().Format(time.RFC3339)
	}
	return ""
}

// needs returns what the template refers to, whether or not its policy takes that along.
func (s *scope) needs() (needs []explain.Need) {
	if s.Content == nil || s.Key.Namespace == "" {
		return nil
	}
	// If it matters that these fail, the copies are held and say so.
	asked, _ := s.Content.Rules.Dependencies(s.Template)
	declared, _ := dependency.Declare(s.Key, asked)
	for _, need := range declared.Needs {
		named := explain.Reference{APIVersion: need.Kind.GroupVersion().String(), Kind: need.Kind.Kind, Namespace: s.Key.Namespace}
		keys := s.ledgers.Meeting(need, s.Key.Namespace)
		if len(keys) == 0 {
			needs = append(needs, explain.Need{Object: named, Selector: need.Selector.String(), Absent: true})
		}
		slices.SortFunc(keys, object.Compare)
		for _, key := range slices.Compact(keys) {
			named.Name = key.Name
			state := s.ledgers.Templates.Get(key).State
			needs = append(needs, explain.Need{Object: named, Binding: s.ledgers.Bindings.Get(key), Absent: state == templates.Absent || state == templates.Unserved})
		}
	}
	return needs
}

// parents returns the objects behind the binding's requiredBy.
func (s *scope) parents() (parents []explain.Parent) {
	for _, entry := range s.Binding.Spec.RequiredBy {
		if name, isWorkload := strings.CutPrefix(entry.Name, queuegate.RequiredByPrefix); isWorkload {
			parents = append(parents, explain.Parent{Object: explain.WorkloadReference(s.Key.Namespace, name), Clusters: len(entry.Clusters)})
			continue
		}
		key, _ := s.ledgers.Dependencies.Parent(s.Key.Namespace, entry.Name)
		if b := s.ledgers.Bindings.Get(key); b != nil {
			parents = append(parents, explain.Parent{Object: templateOf(b), Clusters: len(entry.Clusters)})
		}
	}
	return parents
}

// parentsWithoutDependencies returns the placed objects that refer to the template and do not take it along. It reads
// a whole namespace, so it runs no script.
func (s *scope) parentsWithoutDependencies() (parents []explain.Parent) {
	refers := func(d interpreter.Dependency) bool {
		return object.KeyOfReference(explain.Reference{APIVersion: d.APIVersion, Kind: d.Kind, Namespace: cmp.Or(d.Namespace, s.Key.Namespace), Name: d.Name}) == s.Key
	}
	for _, key := range s.ledgers.Bindings.Keys() {
		if key.Namespace != s.Key.Namespace || key.Namespace == "" {
			continue
		}
		if b, template := s.ledgers.Bindings.Get(key), s.ledgers.Templates.Get(key).Newest; b != nil && template != nil && !b.Spec.PropagateDeps {
			if asked, _ := interpreter.BuiltIn.Dependencies(template); slices.ContainsFunc(asked, refers) {
				parents = append(parents, explain.Parent{Object: templateOf(b), Alone: b})
			}
		}
	}
	slices.SortFunc(parents, func(a, b explain.Parent) int { return cmp.Compare(a.Alone.Name, b.Alone.Name) })
	return parents
}

func templateOf(b *binding.Binding) explain.Reference {
	return explain.Reference{APIVersion: b.Spec.Resource.APIVersion, Kind: b.Spec.Resource.Kind, Namespace: b.Namespace, Name: b.Spec.Resource.Name}
}
