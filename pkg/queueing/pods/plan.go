package pods

import (
	"slices"
	"time"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// State is all that a decision depends on.
type State struct {
	Key  Key
	Pods []Pod
	// Workload is the one with the key's name, whoever made it, or nil.
	Workload *kueue.Workload
	// Vanished names, in order, pods that no longer exist on the hub and that a member may still run.
	Vanished []string
	// Closing is set if the namespace is being deleted.
	Closing bool
}

// Idle reports whether the quota is unused, and will stay so unless a pod is started.
func (s State) Idle() bool {
	return len(s.Vanished) == 0 && !slices.ContainsFunc(s.Pods, Pod.usesQuota)
}

// Plan is the next steps. They are taken in the order of the fields, and none after a write to the Workload fails.
type Plan struct {
	// Create is the Workload to make.
	Create *Composition
	// Workload is what the existing one should be, or nil if it is not this key's.
	Workload *kueue.Workload
	// Discard is set if the Workload is to be deleted after that.
	Discard bool

	// Stop are pods to mark as stopped, for the reason StopMessage, and to delete.
	Stop        []Pod
	StopMessage string
	// Excess are pods to delete because their role is full.
	Excess []Pod
	// Fail are pods whose phase is to say that they no longer run.
	Fail []Pod
	// Finalize are pods to take the finalizer off.
	Finalize []Pod
	// Start are pods to ungate.
	Start []Pod

	// Warnings say why pods are kept waiting.
	Warnings []Warning
	// Recheck, unless zero, is when to decide again though nothing has changed.
	Recheck time.Duration
}

// Composition describes a Workload that is to be created.
type Composition struct {
	Members []Pod
	PodSets []kueue.PodSet
}

// Warning is an Event on some pods.
type Warning struct {
	Pods            []Pod
	Reason, Message string
}

// The reasons of warnings.
const (
	ReasonCompose     = "ErrWorkloadCompose"
	ReasonReplacement = "WaitingForReplacement"
)
