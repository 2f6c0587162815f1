package workload

import (
	"crypto/sha1"
	"encoding/hex"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
