package interpreter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

// Outcome is how an object has finished. It is empty until then.
type Outcome string

// The outcomes. They are also the reasons of a queued Workload's Finished condition.
const (
	Succeeded Outcome = "Succeeded"
	Failed    Outcome = "Failed"

	unknownOutcome Outcome = "Unknown"
)

// OutcomeKey holds the copy's Outcome in a status item. The hub needs none of the kind's rules to read it.
const OutcomeKey = "flotilla.dev/ended"

var (
	// outcomeWords are the phases and condition types that custom kinds end with.
	outcomeWords = map[string]Outcome{
		"complete": Succeeded, "completed": Succeeded, "succeeded": Succeeded, "finished": Succeeded, "failed": Failed,
	}
	phasePaths = [][]string{{"phase"}, {"state"}, {"state", "phase"}, {"applicationState", "state"}, {"jobDeploymentStatus"}}
	endTimes   = []string{"completionTime", "completionTimestamp", "finishedAt", "endTime", "terminationTime"}
	// ttlField matches such as ttlSecondsAfterFinished, Argo's ttlStrategy and Spark's timeToLiveSeconds.
	ttlField = regexp.MustCompile(`^(ttl\w*After(Finish|Complet|Succe|Fail)\w*|ttlStrategy|timeToLiveSeconds)$`)
)

// Ends reports whether the copies of a kind can run to an end. Those of any custom kind may.
func Ends(kind schema.GroupKind) bool {
	return !builtInGroups.Has(kind.Group) || Lookup(kind).Progress != nil
}

// IsJob reports whether every object of a kind is meant to run once, to its end.
func IsJob(kind schema.GroupKind) bool { return Lookup(kind).RunsOnce }

// EndIsCertain reports whether the hub has a rule for a kind's end. Any other kind that looks finished may be a service.
func EndIsCertain(kind schema.GroupKind) bool { return Lookup(kind).State != nil }

// LongRunning reports whether a custom resource's owner says that it never ends, whatever its status looks like.
func LongRunning(obj *unstructured.Unstructured) bool {
	return obj != nil && kindOf(obj).Progress == nil &&
		Fields(obj.Object).Text("metadata", "annotations", flotillav1alpha1.LongRunningAnnotation) == "true"
}

// Expires reports whether a member will delete a copy of the manifest some time after it has finished.
func Expires(manifest *unstructured.Unstructured) bool {
	if !Ends(manifest.GroupVersionKind().GroupKind()) || LongRunning(manifest) {
		return false
	}
	spec := Fields(manifest.Object).Child("spec")
	for _, part := range []Fields{spec, spec.Child("runPolicy")} {
		for key := range part {
			if ttlField.MatchString(key) {
				return true
			}
		}
	}
	return false
}

// EndedUnseen returns the status item of a copy that expired before anyone saw how it ended.
func EndedUnseen() *runtime.RawExtension {
	return &runtime.RawExtension{Raw: []byte(`{"` + OutcomeKey + `":"` + unknownOutcome + `"}`)}
}

// MayFailOver reports whether an item shows the failure of something that may be a service, which application
// failover is there to restart.
func MayFailOver(kind schema.GroupKind, status *runtime.RawExtension) bool {
	return !IsJob(kind) && Lookup(kind).Progress == nil && recordedOutcome(status) == Failed
}

func recordedOutcome(status *runtime.RawExtension) Outcome {
	if status == nil || !bytes.Contains(status.Raw, []byte(OutcomeKey)) {
		return ""
	}
	var item map[string]json.RawMessage
	var outcome Outcome
	if json.Unmarshal(status.Raw, &item) != nil || json.Unmarshal(item[OutcomeKey], &outcome) != nil {
		return ""
	}
	return outcome
}

// outcomeOf reads the outcome from a copy's own status, or else from what a script has made of that.
func (l *layered) outcomeOf(observed *unstructured.Unstructured, scripted Fields) Outcome {
	kind := observed.GroupVersionKind().GroupKind()
	switch {
	case !Ends(kind) || LongRunning(observed):
		return ""
	case Lookup(kind).Progress != nil:
		item, health, _ := BuiltIn.Reflect(observed)
		if progress := ProgressOf(kind, item); !progress.Finished {
			return ""
		} else if health != HealthOf(true) {
			return Failed
		}
		return Succeeded
	case Lookup(kind).State != nil:
		return Lookup(kind).State(observed.Object).Outcome
	}
	expires := Expires(observed)
	return cmp.Or(conventionalOutcome(Fields(observed.Object).Child("status"), expires, l.scalable), conventionalOutcome(scripted, expires, l.scalable))
}

// conventionalOutcome reads the phases and conditions that most kinds of job have. Long-lived objects use the same
// words, so those count only beside an end time or a TTL. A condition of completion needs neither, except in a service.
func conventionalOutcome(status Fields, expires, scalable bool) Outcome {
	conditions, seen := conditionsByType(status), sets.New[Outcome]()
	for kind, condition := range conditions {
		if isTrue(condition) {
			seen.Insert(outcomeWords[strings.ToLower(kind)])
		}
	}
	completed := seen.Has(Succeeded) && !scalable && conditions["Available"] == nil
	dated := slices.ContainsFunc(endTimes, func(key string) bool { return status.Text(key) != "" })
	for _, path := range phasePaths {
		seen.Insert(outcomeWords[strings.ToLower(status.Text(path...))])
	}
	switch {
	case !dated && !expires && !completed:
		return ""
	// Tekton and Knative report a failure with a false Succeeded.
	case seen.Has(Failed), dated && conditions["Succeeded"].Text("status") == conditionFalse:
		return Failed
	case seen.Has(Succeeded):
		return Succeeded
	}
	return ""
}
