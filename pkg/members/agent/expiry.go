package agent

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
)

var errExpiredUnseen = errors.New("the copy has a TTL and went while the agent was not watching, so it may have finished " +
	"and is not made again; to run it again, delete the object on the hub and create it anew")

// ended reports whether the copy must not be made again. The error is set if that is only because its result is unknown.
func (d *delivery) ended(rendered *unstructured.Unstructured) (bool, error) {
	known := d.copies.Get(d.key)
	switch {
	case d.work.Annotations[flotillav1alpha1.FinishedAnnotation] == "true":
		return true, nil
	case d.observed != nil && d.observed.GetDeletionTimestamp() == nil:
		return false, nil
	case finishedCopy(d.state.rules, rendered, known.Undeleted):
		return true, nil
	case d.observed != nil:
		return false, nil
	case known.Current != nil && interpreter.Ends(d.key.GroupKind()):
		return true, fmt.Errorf("%w for the watch to tell whether the copy finished before it went", errWaiting)
	case expiredUnseen(d.work, rendered, known):
		return true, errExpiredUnseen
	}
	return false, nil
}

// expiredUnseen reports whether a copy that is gone may have finished and expired with nobody watching.
func expiredUnseen(work *workv1alpha1.Work, rendered *unstructured.Unstructured, known remote.Copy) bool {
	if !interpreter.Expires(rendered) {
		return false
	}
	if known.Undeleted != nil && copyOf(rendered, known.Undeleted) {
		return known.Vanished
	}
	return work.Annotations[flotillav1alpha1.StartedAnnotation] == "true" || len(work.Status.ManifestStatuses) > 0
}

// lastReport returns the report on a finished copy that is gone and that the agent has no version of, or nil. It repeats
// what the Work has, which the hub may not have stored yet.
func lastReport(work *workv1alpha1.Work, resource remote.Resource, key object.Key, err error) []workv1alpha1.ManifestStatus {
	if errors.Is(err, errExpiredUnseen) {
		return []workv1alpha1.ManifestStatus{{Identifier: identify(resource, key), Status: interpreter.EndedUnseen(), Health: workv1alpha1.HealthUnknown}}
	}
	if last := work.Status.ManifestStatuses; len(last) > 0 && interpreter.ProgressOf(key.GroupKind(), last[0].Status).Finished {
		return last
	}
	return nil
}
