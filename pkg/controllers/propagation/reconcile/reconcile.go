package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// ErrHeld requeues with back-off and logs nothing: the cause is already in an Event and in the Held condition.
var ErrHeld = errors.New("held")

// ReportDelay lets the reports that arrive together share one reconcile.
const ReportDelay = 50 * time.Millisecond

// Result is what a reconcile has decided, with its reasons.
type Result struct {
	// Snapshot has the objects as they are stored after the last write, and the Memory for the next reconcile.
	Snapshot

	// Content is nil if there is no template, or it was not needed or cannot be read.
	Content *binding.Content
	// Policy is the one that has the template, if any. Dormant is set if the binding is not to take its settings yet.
	Policy  *match.Policy
	Dormant bool
	// Verdict is the queue's on the template.
	Verdict queuegate.Verdict
	// Decision is nil if the stored binding was not scheduled by this reconcile.
	Decision *placement.Decision
	// Problem is why the binding cannot follow its template, such as a failing script. It holds the copies.
	Problem error

	// Render is what the Works are to be rendered from. It is nil if they stay as they are.
	Render *render.Input
	// Err asks for a retry with back-off. RequeueAt, unless it is zero, asks for another reconcile at that time.
	Err       error
	RequeueAt time.Time

	Events []Event
	// Placed is set if the binding's clusters or shares have changed.
	Placed bool
	// Evicted are the evictions that have begun, and RolloutEnded the phase in which a rollout has ended.
	Evicted      []workv1alpha2.GracefulEvictionTask
	RolloutEnded workv1alpha2.RolloutPhase
	// Resolved are the clusters whose leftover copy has been decided on.
	Resolved []string
}

// scope is the state of one reconcile. Its objects follow its writes, so that at any point they can be rendered.
type scope struct {
	Result

	ledgers *Ledgers
	hub     Hub
	// last is the binding that the Works were rendered from. It is nil after a restart.
	last *binding.Binding
	// gone is a UID that the API server has said the template does not have.
	gone types.UID
	// preempts is set if the policy takes the template from another, and activation is how far it takes effect.
	preempts   bool
	activation match.Activation
	revision   revision
	// deferred is set if the scheduler waits to learn the clusters' capacity.
	deferred bool
	// scheduledWith is the progress that the scheduler saw, and so retired.
	scheduledWith map[string]interpreter.Progress
}

func newScope(in Snapshot, ledgers *Ledgers, hub Hub) *scope {
	return &scope{Result: Result{Snapshot: in}, ledgers: ledgers, hub: hub, last: in.Memory.Binding}
}

// Run reconciles one object. Wherever its writes stop, every copy on a member is named by a stored object: its binding,
// its Namespace or quota, or the Withdrawal.
func Run(in Snapshot, ledgers *Ledgers, hub Hub) *Result {
	s := newScope(in, ledgers, hub)
	for _, phase := range []func() error{
		// 1. Choose the policy and the version of the template, and ask the queue whether it may run.
		s.choose,
		// 2. Retire a binding that was deleted, or whose template was: the Withdrawal first, then the binding.
		s.retire,
		// 3. Record the copies of a Namespace or a quota: the Withdrawal first, then the object.
		s.recordUnbound,
		// 4. Write the policy's claim on the template.
		s.claim,
		// 5. Mark the template as autoscaled, and give it the count that members have chosen.
		s.followAutoscalers,
		// 6. Store how far the stopping copies of a job have run, before the rest of it is placed.
		s.countRuns,
		// 7. Bind: the rollout's revision first, then the Withdrawal, then the binding.
		s.bind,
		// 8. Withdraw the copies that agents have found with no Work.
		s.withdrawLeftovers,
		// 9. Prune the Withdrawal of what members have confirmed, and then the revisions that nothing names.
		s.pruneWithdrawal, s.pruneRevisions,
	} {
		if s.Err = phase(); s.Err != nil {
			break
		}
	}
	// 10. Say what to render, from what is stored now, even if a phase has failed.
	s.finish()
	return &s.Result
}

// Raced reports whether a write only lost to another, whose watch event is on its way.
func Raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// stale returns the error of a cache that is behind the API server, which is retried like a conflict.
func stale(name, why string) error {
	return apierrors.NewConflict(schema.GroupResource{}, name, errors.New(why))
}

// write makes one write. If it succeeds, the scope has the objects as they are stored after it.
func (s *scope) write(write Write, doing string) error {
	if err := s.hub.Apply(s.Key, write, &s.Objects); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// read returns the template's content, or nil if there is no template or it cannot be read.
func (s *scope) read() *binding.Content {
	if s.Template == nil || s.Content == nil && s.Problem != nil || s.Content != nil && s.Content.Template == s.Template {
		return s.Content
	}
	var err error
	s.Content, err = binding.Read(s.Template, s.ledgers.Kinds.Rules(s.Template.GroupVersionKind()))
	s.Problem = cmp.Or(s.Problem, err)
	return s.Content
}

// requeueAt asks for another reconcile no later than a time, unless that is zero.
func (s *scope) requeueAt(at time.Time) {
	if !at.IsZero() && (s.RequeueAt.IsZero() || at.Before(s.RequeueAt)) {
		s.RequeueAt = at
	}
}

// Event is one that is to be recorded.
type Event struct {
	Level           Level
	Object          runtime.Object
	Reason, Message string
}

// Level is how much an Event matters, as the method that records it.
type Level func(recorder *events.Recorder, about runtime.Object, reason, message string)

// The levels of an Event.
var (
	Routine Level = (*events.Recorder).Routine
	Notable Level = (*events.Recorder).Notable
	Warning Level = (*events.Recorder).Warning
)

// AddEvent adds an Event to the Result.
func (r *Result) AddEvent(level Level, about runtime.Object, reason, message string) {
	r.Events = append(r.Events, Event{level, about, reason, message})
}

// routine adds a routine Event to both the template and the binding.
func (s *scope) routine(reason, message string) {
	s.AddEvent(Routine, s.Template, reason, message)
	s.AddEvent(Routine, binding.AsObject(s.Binding), reason, message)
}
