package interpreter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

// ending is how a copy has run to its end. It is empty until then.
type ending string

const (
	endedWell   ending = "Succeeded"
	endedBadly  ending = "Failed"
	endedUnseen ending = "Unknown"
)

// EndingStamp holds the copy's ending in a status item. The hub needs none of the kind's rules to read it.
const EndingStamp = "flotilla.dev/ended"

var (
	// endingWords are the phases and condition types that custom kinds end with.
	endingWords = map[string]ending{
		"complete": endedWell, "completed": endedWell, "succeeded": endedWell, "finished": endedWell, "failed": endedBadly,
	}
	phasePaths = [][]string{{"phase"}, {"state"}, {"state", "phase"}, {"applicationState", "state"}, {"jobDeploymentStatus"}}
	endTimes   = []string{"completionTime", "completionTimestamp", "finishedAt", "endTime", "terminationTime"}
	// ttlField matches such as ttlSecondsAfterFinished, Argo's ttlStrategy and Spark's timeToLiveSeconds.
	ttlField = regexp.MustCompile(`^(ttl\w*After(Finish|Complet|Succe|Fail)\w*|ttlStrategy|timeToLiveSeconds)$`)
)

// Ends reports whether the copies of a kind can run to an end. Those of any custom kind may.
func Ends(kind schema.GroupKind) bool {
	return !builtInGroups.Has(kind.Group) || rules[kind].progress != nil
}

var builtInGroups = func() sets.Set[string] {
	groups := sets.New(apiextensionsv1.GroupName, "apiregistration.k8s.io")
	for _, version := range clientgoscheme.Scheme.PrioritizedVersionsAllGroups() {
		groups.Insert(version.Group)
	}
	return groups
}()

// IsJob reports whether every object of a kind is meant to run once, to its end.
func IsJob(kind schema.GroupKind) bool {
	return kind == jobKind || kind == tfJobKind || kind == pyTorchJobKind || kind == volcanoKind
}

// EndIsCertain reports whether the hub has a rule for a kind's end. Any other kind that looks finished may be a service.
func EndIsCertain(kind schema.GroupKind) bool { return IsJob(kind) || kind == flinkKind }

// LongRunning reports whether a custom resource's owner says that it never ends, whatever its status looks like.
func LongRunning(obj *unstructured.Unstructured) bool {
	return obj != nil && ruleFor(obj).progress == nil &&
		fields(obj.Object).text("metadata", "annotations", flotillav1alpha1.LongRunningAnnotation) == "true"
}

// Expires reports whether a member will delete a copy of the manifest some time after it has finished.
func Expires(manifest *unstructured.Unstructured) bool {
	if !Ends(manifest.GroupVersionKind().GroupKind()) || LongRunning(manifest) {
		return false
	}
	spec := fields(manifest.Object).child("spec")
	for _, part := range []fields{spec, spec.child("runPolicy")} {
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
	return &runtime.RawExtension{Raw: []byte(`{"` + EndingStamp + `":"` + endedUnseen + `"}`)}
}

// MayFailOver reports whether an item shows the failure of something that may be a service, which application
// failover is there to restart.
func MayFailOver(kind schema.GroupKind, status *runtime.RawExtension) bool {
	return !IsJob(kind) && rules[kind].progress == nil && stampedEnding(status) == endedBadly
}

func stampedEnding(status *runtime.RawExtension) ending {
	if status == nil || !bytes.Contains(status.Raw, []byte(EndingStamp)) {
		return ""
	}
	var item map[string]json.RawMessage
	var stamp ending
	if json.Unmarshal(status.Raw, &item) != nil || json.Unmarshal(item[EndingStamp], &stamp) != nil {
		return ""
	}
	return stamp
}

// endingOf judges a copy by its own status, or else by what a script has made of that.
func (l *layered) endingOf(observed *unstructured.Unstructured, scripted fields) ending {
	kind := observed.GroupVersionKind().GroupKind()
	switch {
	case !Ends(kind) || LongRunning(observed):
		return ""
	case rules[kind].progress != nil:
		item, health, _ := BuiltIn.Reflect(observed)
		if progress := ProgressOf(kind, item); !progress.Finished {
			return ""
		} else if health != HealthOf(true) {
			return endedBadly
		}
		return endedWell
	case l.ending != nil:
		return l.ending(observed.Object)
	}
	expires := Expires(observed)
	return cmp.Or(customaryEnding(fields(observed.Object).child("status"), expires, l.scalable), customaryEnding(scripted, expires, l.scalable))
}

// customaryEnding reads the phases and conditions that most kinds of job have. Long-lived objects rest in the same
// words, so those count only beside an end time or a TTL. A condition of completion needs neither, except in a service.
func customaryEnding(status fields, expires, scalable bool) ending {
	conditions, said := conditionsByType(status), sets.New[ending]()
	for kind, condition := range conditions {
		if isTrue(condition) {
			said.Insert(endingWords[strings.ToLower(kind)])
		}
	}
	completed := said.Has(endedWell) && !scalable && conditions["Available"] == nil
	dated := slices.ContainsFunc(endTimes, func(key string) bool { return status.text(key) != "" })
	for _, path := range phasePaths {
		said.Insert(endingWords[strings.ToLower(status.text(path...))])
	}
	switch {
	case !dated && !expires && !completed:
		return ""
	// Tekton and Knative tell of a failure by a false Succeeded.
	case said.Has(endedBadly), dated && conditions["Succeeded"].text("status") == conditionFalse:
		return endedBadly
	case said.Has(endedWell):
		return endedWell
	}
	return ""
}
