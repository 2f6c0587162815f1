package provisioning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	inactiveMessage  = "the check is not active"
	notNeededMessage = "the provisioning request is not needed"
	noMemberMessage  = "waiting for a member that the job's policy allows and that serves ProvisioningRequest"
	retryingPrefix   = "Retrying after failure: "
	// maxMessage is the API's limit.
	maxMessage = 32768
)

// Input is all that is known of one Workload.
type Input struct {
	Workload *kueue.Workload
	Checks   []Check
	// Requests are those that the Workload owns.
	Requests []*autoscaling.ProvisioningRequest
	// Flavors holds, by pod set, what its flavors add. FlavorError says why that is not known.
	Flavors     map[string][]kueue.PodSetUpdate
	FlavorError error
	// Version is the API version in which its member gets requests, if it has a member.
	Version string
	Now     time.Time
}

// Plan is what to do for one Workload.
type Plan struct {
	Steps []Step
	// Delete are the requests that no check needs.
	Delete []*autoscaling.ProvisioningRequest
}

// Step is what to do for one check.
type Step struct {
	// State is the one that the check is to have.
	State kueue.AdmissionCheckState
	// Request is the one that the check waits for, or nil. It has no UID if it has yet to be created.
	Request *autoscaling.ProvisioningRequest
	// Demand gives that request's templates.
	Demand Demand
	// Wait is what is left of a back-off.
	Wait time.Duration

	keep []*autoscaling.ProvisioningRequest
}

// Decide returns the Plan for a Workload.
func Decide(in Input) Plan {
	w := in.Workload
	in.Requests = slices.DeleteFunc(slices.Clone(in.Requests), func(r *autoscaling.ProvisioningRequest) bool { return r.DeletionTimestamp != nil })
	switch {
	case workload.Finished(w):
		return Plan{Delete: in.Requests}
	case w.DeletionTimestamp != nil, workload.Reserved(w) && workload.Evicted(w):
		// Its pods may still be on the nodes.
		return Plan{}
	}
	plan := Plan{Delete: slices.Clone(in.Requests)}
	for _, check := range in.Checks {
		step := in.step(check)
		if step.State.State != check.State.State {
			step.State.LastTransitionTime = metav1.NewTime(in.Now)
		}
		plan.Steps = append(plan.Steps, step)
		plan.Delete = slices.DeleteFunc(plan.Delete, func(r *autoscaling.ProvisioningRequest) bool { return slices.Contains(step.keep, r) })
	}
	if !in.reachedChecks() {
		plan.Delete = slices.DeleteFunc(plan.Delete, func(r *autoscaling.ProvisioningRequest) bool { return r.Annotations[reservationAnnotation] == "" })
	}
	return plan
}

// reachedChecks reports whether the Workload has come as far as its checks. Until then, a request that a client has
// made for it is kept.
func (in Input) reachedChecks() bool {
	conditions := in.Workload.Status.Conditions
	if workload.Reserved(in.Workload) {
		return len(in.Checks) > 0
	}
	return meta.FindStatusCondition(conditions, kueue.Evicted) != nil || meta.FindStatusCondition(conditions, kueue.Admitted) != nil
}

func (in Input) step(check Check) Step {
	w, step := in.Workload, Step{State: check.State}
	var hasOutdated bool
	for _, request := range in.Requests {
		switch {
		case AttemptOf(request, w.Name, check.State.Name) == 0:
		case outdated(request, w):
			hasOutdated = true
		default:
			step.keep = append(step.keep, request)
		}
	}
	if check.Unknown {
		return step
	}
	if hasOutdated && len(step.keep) == 0 && step.State.State == kueue.CheckReady && len(step.State.PodSetUpdates) > 0 {
		step.Set(kueue.CheckPending, "")
	}
	switch {
	case !workload.Reserved(w), step.State.State == kueue.CheckRetry, step.State.State == kueue.CheckRejected:
	case step.State.State == kueue.CheckReady:
		// Pods name this request, so it stays whatever the config says now.
		if request, attempt := step.keepCurrent(w); request != nil {
			in.handleFailure(&step, check, request, attempt)
		}
	case check.Config == nil:
		step.Set(kueue.CheckPending, inactiveMessage)
	case len(managed(w, check.Config)) == 0:
		step.keep = nil
		step.Set(kueue.CheckReady, notNeededMessage)
	default:
		in.advancePending(&step, check)
	}
	return step
}

// advancePending decides the next step of a Pending check.
func (in Input) advancePending(step *Step, check Check) {
	w := in.Workload
	demand, err := DemandOf(w, check, in.Flavors)
	if err = cmp.Or(in.FlavorError, err); err != nil {
		step.Set(kueue.CheckPending, "Cannot make the ProvisioningRequest: "+err.Error())
		return
	}
	step.Demand = demand
	step.keep = slices.DeleteFunc(step.keep, func(r *autoscaling.ProvisioningRequest) bool { return !demand.matches(r) })
	request, attempt := step.keepCurrent(w)
	switch {
	case request == nil:
		step.Set(kueue.CheckPending, in.waitingFor(nil, ""))
		if !workload.Admitted(w) {
			step.Request = demand.Request(1)
		}
	case in.handleFailure(step, check, request, attempt):
		if step.State.State == kueue.CheckPending && step.Wait == 0 {
			// The failed request stays until this one exists, so that the count survives a restart.
			step.Request = demand.Request(attempt + 1)
		}
	case trueCondition(request, autoscaling.Provisioned) != nil:
		in.markReady(step, check, request)
	default:
		var retrying string
		if attempt > 1 && strings.HasPrefix(step.State.Message, retryingPrefix) {
			retrying = step.State.Message
		}
		step.Request = request
		step.Set(kueue.CheckPending, in.waitingFor(request, retrying))
	}
}

// handleFailure reports whether a request has failed or was revoked, and then sets the check's state.
func (in Input) handleFailure(step *Step, check Check, request *autoscaling.ProvisioningRequest, attempt int) bool {
	if revoked := trueCondition(request, autoscaling.CapacityRevoked); revoked != nil {
		step.Set(kueue.CheckRejected, cmp.Or(revoked.Message, "the capacity was revoked"))
		return true
	}
	admitted, failure := workload.Admitted(in.Workload), trueCondition(request, autoscaling.Failed)
	if failure == nil && !admitted {
		// Once the pods are there, a booking has done its work.
		failure = trueCondition(request, autoscaling.BookingExpired)
	}
	if failure == nil {
		return false
	}
	switch delay, again := Backoff(ptr.Deref(check.Config, kueue.ProvisioningRequestConfigSpec{}).RetryStrategy, attempt); {
	case !again:
		step.Set(kueue.CheckRejected, failure.Message)
	case admitted:
		// The job has to stop before it can have other nodes.
		step.Set(kueue.CheckRetry, retryingPrefix+failure.Message)
	default:
		step.Set(kueue.CheckPending, retryingPrefix+failure.Message)
		step.Wait = max(failure.LastTransitionTime.Add(delay).Sub(in.Now), 0)
	}
	return true
}

// markReady makes a check Ready, with what ties the pods to their nodes.
func (in Input) markReady(step *Step, check Check, request *autoscaling.ProvisioningRequest) {
	selector := map[string]string{}
	for _, item := range ptr.Deref(check.Config.PodSetUpdates, kueue.ProvisioningPodSetUpdates{}).NodeSelector {
		value, given := request.Status.ProvisioningClassDetails[item.ValueFromProvisioningClassDetail]
		if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
			step.Set(kueue.CheckRejected, fmt.Sprintf("the detail %s of the ProvisioningRequest %s cannot go into a nodeSelector: %s",
				item.ValueFromProvisioningClassDetail, request.Name, problems[0]))
			return
		}
		if given {
			selector[item.Key] = value
		}
	}
	step.Set(kueue.CheckReady, trueCondition(request, autoscaling.Provisioned).Message)
	for _, set := range managed(in.Workload, check.Config) {
		update := kueue.PodSetUpdate{Name: set.Name, Annotations: consumerAnnotations(request, in.Version)}
		if len(selector) > 0 {
			update.NodeSelector = selector
		}
		step.State.PodSetUpdates = append(step.State.PodSetUpdates, update)
	}
}

// waitingFor returns the message of a check whose request, which may be nil, has no result yet.
func (in Input) waitingFor(request *autoscaling.ProvisioningRequest, retrying string) string {
	if request != nil {
		if progress := meta.FindStatusCondition(request.Status.Conditions, autoscaling.Provisioned); progress != nil && progress.Message != "" {
			return progress.Message
		}
	}
	switch member := MemberOf(in.Workload); {
	case retrying != "":
		return retrying
	case member != "":
		return "waiting for the autoscaler of " + member
	case len(in.Workload.OwnerReferences) > 0:
		return noMemberMessage
	}
	return ""
}

// Set gives the check a state with no podSetUpdates.
func (s *Step) Set(state kueue.CheckState, message string) {
	s.State.State, s.State.PodSetUpdates = state, nil
	s.State.Message = strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")
}

// keepCurrent drops all attempts but the latest.
func (s *Step) keepCurrent(w *kueue.Workload) (*autoscaling.ProvisioningRequest, int) {
	current, attempt := Current(s.keep, w.Name, s.State.Name)
	s.keep = slices.DeleteFunc(s.keep, func(r *autoscaling.ProvisioningRequest) bool { return r != current })
	return current, attempt
}

// Backoff returns how long after the failure of an attempt the next one follows, if one does. strategy may be nil.
func Backoff(strategy *kueue.RetryStrategy, attempt int) (delay time.Duration, again bool) {
	s := ptr.Deref(strategy, kueue.RetryStrategy{})
	base, longest := max(int64(ptr.Deref(s.BackoffBaseSeconds, 60)), 0), max(int64(ptr.Deref(s.BackoffMaxSeconds, 1800)), 0)
	// 31 doublings take any base past any maximum.
	return time.Duration(min(base<<min(attempt-1, 31), longest)) * time.Second, attempt <= int(ptr.Deref(s.BackoffLimitCount, 3))
}

func trueCondition(request *autoscaling.ProvisioningRequest, kind string) *metav1.Condition {
	if condition := meta.FindStatusCondition(request.Status.Conditions, kind); condition != nil && condition.Status == metav1.ConditionTrue {
		return condition
	}
	return nil
}
