package workload

import (
	"crypto/sha1"
	"encoding/hex"
	"maps"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// Name returns the name of the Workload of a job or of a lone pod.
func Name(kind schema.GroupKind, name string) string {
	const maxPrefix = 247
	prefix, sum := strings.ToLower(kind.Kind)+"-"+name, sha1.Sum([]byte(kind.Kind+"\n"+kind.Group+"\n"+name))
	// A dash cannot follow a dot.
	return strings.TrimSuffix(prefix[:min(len(prefix), maxPrefix)], ".") + "-" + hex.EncodeToString(sum[:])[:5]
}

// Reserved reports whether w has been given quota. A Finished one no longer counts against it.
func Reserved(w *kueue.Workload) bool {
	return w.Status.Admission != nil && isTrue(w, kueue.QuotaReserved)
}

// HoldsQuota reports whether w counts against quota. It does until it is released, finished or gone.
func HoldsQuota(w *kueue.Workload) bool { return Reserved(w) && !Finished(w) }

// Admitted reports whether w has quota and has passed its checks. It may be Evicted or Finished as well.
func Admitted(w *kueue.Workload) bool { return Reserved(w) && isTrue(w, kueue.Admitted) }

// Evicted reports whether w's job has been told to stop, and w has had no new reservation since.
func Evicted(w *kueue.Workload) bool { return isTrue(w, kueue.Evicted) }

// Finished reports whether w's job has ended.
func Finished(w *kueue.Workload) bool { return isTrue(w, kueue.Finished) }

// Active reports whether w may be in the queue.
func Active(w *kueue.Workload) bool { return ptr.Deref(w.Spec.Active, true) }

// MayRun reports whether w's job is to be running now.
func MayRun(w *kueue.Workload) bool {
	return Admitted(w) && !Evicted(w) && !Finished(w) && w.DeletionTimestamp == nil
}

func isTrue(w *kueue.Workload, kind string) bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, kind)
}

func condition(w *kueue.Workload, kind string) *metav1.Condition {
	return meta.FindStatusCondition(w.Status.Conditions, kind)
}

// maxMessage is the most that the API takes in a condition. Messages quote each other, and those of checks.
const maxMessage = 32768

// Set sets a condition, and reports whether that changed it.
func Set(w *kueue.Workload, kind string, value bool, reason, message string, now time.Time) bool {
	status := metav1.ConditionFalse
	if value {
		status = metav1.ConditionTrue
	}
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "")
	}
	return meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: message,
		ObservedGeneration: w.Generation, LastTransitionTime: metav1.NewTime(now),
	})
}

// ArrivalAnnotation holds the time of a Workload's creation with the fraction of a second that its creationTimestamp
// lacks. Admission alone sets it.
const ArrivalAnnotation = "flotilla.dev/arrived-at"

// Arrival returns when a Workload was created, as exactly as that is known.
func Arrival(w metav1.Object) time.Time {
	if at, err := time.Parse(time.RFC3339Nano, w.GetAnnotations()[ArrivalAnnotation]); err == nil {
		return at
	}
	return w.GetCreationTimestamp().Time
}

// New returns the Workload, still without owners or a priority, of a job or a pod that asks for these pod sets.
func New(name string, job metav1.Object, podSets []kueue.PodSet) (*kueue.Workload, error) {
	if _, problem := maxExecutionTime(job); problem != nil {
		return nil, problem
	}
	w := &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: job.GetNamespace(), Name: name, Finalizers: []string{kueue.InUseFinalizer}}}
	Describe(w, job, podSets)
	return w, nil
}

// Describe makes a Workload request what a job does now, given its pod sets. The priority stays.
func Describe(w *kueue.Workload, job metav1.Object, podSets []kueue.PodSet) {
	w.Spec.PodSets, w.Spec.QueueName = podSets, job.GetLabels()[kueue.QueueLabel]
	// Admission has rejected a bad value.
	w.Spec.MaximumExecutionTimeSeconds, _ = maxExecutionTime(job)
	maps.DeleteFunc(w.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, kueue.ProvisioningParameterPrefix) })
	for key, value := range job.GetAnnotations() {
		if strings.HasPrefix(key, kueue.ProvisioningParameterPrefix) {
			metav1.SetMetaDataAnnotation(&w.ObjectMeta, key, value)
		}
	}
}

// ValidateLabels checks the labels of a job or a pod that New reads.
func ValidateLabels(job metav1.Object) (problems field.ErrorList) {
	labels := job.GetLabels()
	for _, key := range []string{kueue.QueueLabel, kueue.PriorityClassLabel} {
		if name := labels[key]; name != "" {
			for _, message := range validation.IsDNS1123Subdomain(name) {
				problems = append(problems, field.Invalid(field.NewPath("metadata", "labels").Key(key), name, message))
			}
		}
	}
	if _, problem := maxExecutionTime(job); problem != nil {
		problems = append(problems, problem)
	}
	return problems
}

// maxExecutionTime returns the seconds that a job's label allows it, or nil.
func maxExecutionTime(job metav1.Object) (*int32, *field.Error) {
	text, set := job.GetLabels()[kueue.MaxExecutionTimeLabel]
	if !set {
		return nil, nil
	}
	seconds, err := strconv.ParseInt(text, 10, 32)
	if err != nil || seconds < 1 {
		return nil, field.Invalid(field.NewPath("metadata", "labels").Key(kueue.MaxExecutionTimeLabel), text, "must be a positive number of seconds")
	}
	return new(int32(seconds)), nil
}
