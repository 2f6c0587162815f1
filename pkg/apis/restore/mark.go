// Package restore describes the mark that a restore leaves. While it is there, the hub keeps its hands off the members:
// what it knows is as old as the backup, and it cannot tell which of its removals have been overtaken since.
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
	// MarkName is that of the mark, a ConfigMap in the hub's own namespace.
	MarkName = "flotilla-restore"
	// ReleaseCommand is the command that ends the hold.
	ReleaseCommand = "kubectl -n " + object.SystemNamespace + " delete configmap " + MarkName

	scopeKey = "hold"
)

// Hold is how much is held. It is a pflag.Value.
type Hold string

const (
	// Nothing is the scope of a hub with no mark.
	Nothing Hold = ""
	// Removals are deletions and releases of copies.
	Removals Hold = "removals"
	// Everything adds their creation and every change to them.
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

// HoldOf returns the scope in a mark's data. A typing error lets nothing through.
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
