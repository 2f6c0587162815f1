package conversion

import (
	"encoding/json"
	"errors"
	"fmt"

	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

const (
	executionTime         = "accumulatedPastExecutionTimeSeconds"
	misspeltExecutionTime = "accumulatedPastExexcutionTimeSeconds"
	// defaultRetryDelay is shown so that a v1beta1 update, which gets the default, does not count as a change of the spec.
	defaultRetryDelay = 15
)

var older, stored = v1beta1.GroupVersion.String(), kueue.GroupVersion.String()

// differences holds the way up to v1beta2 and the way down, for the kinds that differ.
var differences = map[string]struct{ up, down step }{
	"AdmissionCheck": {
		up:   in("spec", drop("retryDelayMinutes")),
		down: in("spec", func(spec fields) error { return spec.set("retryDelayMinutes", defaultRetryDelay) }),
	},
	"ClusterQueue": {
		up: all(
			checksUp, borrow.up, preempt.up,
			in("spec", rename("cohort", "cohortName")),
			in("status", drop("pendingWorkloadsStatus"), in("fairSharing", drop("admissionFairSharingStatus"))),
		),
		down: all(checksDown, borrow.down, preempt.down, in("spec", rename("cohortName", "cohort"), drop("concurrentAdmissionPolicy"))),
	},
	"LocalQueue": {
		up:   in("status", rename("flavorUsage", "flavorsUsage"), drop("flavors")),
		down: in("status", rename("flavorsUsage", "flavorUsage")),
	},
	"Workload": {
		up: all(
			in("spec", priorityUp),
			mentioning([]string{misspeltExecutionTime, "topologyAssignment"}, "status",
				in("status", rename(misspeltExecutionTime, executionTime), inTopologies(topologyUp))),
		),
		down: all(
			in("spec", priorityDown, drop("preemptionGates")),
			mentioning([]string{executionTime, "topologyAssignment", "preemptionGates"}, "status",
				in("status", rename(executionTime, misspeltExecutionTime), inTopologies(topologyDown), drop("preemptionGates"))),
		),
	},
}

// Convert returns an object's JSON in this API version.
func Convert(object []byte, apiVersion string) ([]byte, error) {
	var obj fields
	if err := json.Unmarshal(object, &obj); err != nil {
		return nil, err
	}
	if err := convert(obj, apiVersion); err != nil {
		return nil, err
	}
	return json.Marshal(obj)
}

func convert(obj fields, to string) error {
	var from, kind string
	if err := errors.Join(obj.get("apiVersion", &from), obj.get("kind", &kind)); err != nil {
		return err
	}
	var change step
	switch {
	case from == to:
	case from == older && to == stored:
		change = differences[kind].up
	case from == stored && to == older:
		change = differences[kind].down
	default:
		return fmt.Errorf("there is no conversion from %q to %q", from, to)
	}
	if change != nil {
		if err := change(obj); err != nil {
			return err
		}
	}
	return obj.set("apiVersion", to)
}

func priorityUp(spec fields) error {
	ref := kueue.PriorityClassRef{Group: schedulingv1.GroupName, Kind: "PriorityClass"}
	var source string
	if err := errors.Join(spec.take("priorityClassName", &ref.Name), spec.take("priorityClassSource", &source)); err != nil || ref.Name == "" {
		return err
	}
	if source == v1beta1.WorkloadPriorityClassSource {
		ref.Group, ref.Kind = kueue.GroupVersion.Group, "WorkloadPriorityClass"
	}
	return spec.set("priorityClassRef", ref)
}

func priorityDown(spec fields) error {
	var ref *kueue.PriorityClassRef
	if err := spec.take("priorityClassRef", &ref); err != nil {
		return err
	}
	if ref == nil {
		// As with defaultRetryDelay.
		return spec.set("priorityClassSource", "")
	}
	source := v1beta1.PodPriorityClassSource
	if ref.Group == kueue.GroupVersion.Group {
		source = v1beta1.WorkloadPriorityClassSource
	}
	return errors.Join(spec.set("priorityClassName", ref.Name), spec.set("priorityClassSource", source))
}
