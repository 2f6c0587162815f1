package restore

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

const (
	// MarkName is the name of the ConfigMap, in the hub's own namespace, that marks a restore.
	MarkName = "flotilla-restore"
	// ReleaseCommand is the command that ends the hold.
	ReleaseCommand = "kubectl -n " + object.SystemNamespace + " delete configmap " + MarkName

	scopeKey = "hold"
)

// Hold says which changes to members are suspended after a restore. It is a pflag.Value.
type Hold string

const (
	// Nothing is the hold of a hub that has no mark.
	Nothing Hold = ""
	// Removals suspends the deletion and release of copies.
	Removals Hold = "removals"
	// Everything also suspends their creation and updates.
	Everything Hold = "everything"
)

// Mark returns the ConfigMap as the API server would have stored it.
func Mark(scope Hold, backedUp, now time.Time) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: object.SystemNamespace, Name: MarkName, UID: uuid.NewUUID(), CreationTimestamp: metav1.NewTime(now)},
		Data:       map[string]string{scopeKey: string(scope), "backup": backedUp.UTC().Format(time.RFC3339)},
	}
}

// HoldOf returns the hold in a mark's data. An unknown value holds everything, so that a typo is safe.
func HoldOf(data map[string]string) Hold {
	if Hold(data[scopeKey]) == Removals {
		return Removals
	}
	return Everything
}

// Set implements pflag.Value.
func (s *Hold) Set(text string) error {
	if Hold(text) != Removals && Hold(text) != Everything {
		return fmt.Errorf("must be %s or %s", Removals, Everything)
	}
	*s = Hold(text)
	return nil
}

func (s *Hold) String() string { return string(*s) }

// Type implements pflag.Value.
func (*Hold) Type() string { return "string" }
