package pull

import (
	"context"
	"reflect"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

// kinds is an agent.Kinds that reads each kind's rules from the hub, before the agent sees a Work that needs them.
type kinds struct {
	subscription[schema.GroupKind]
	hub *protocol.Client
	// versions holds the RulesAnnotation of the Work for which each kind was last read. Only the reflector uses it.
	versions map[schema.GroupVersionKind]string

	mu    sync.RWMutex
	known map[schema.GroupVersionKind]knownKind
}

type knownKind struct {
	description customkind.Description
	rules       interpreter.Rules
}

func newKinds(hub *protocol.Client) *kinds {
	return &kinds{hub: hub, versions: map[schema.GroupVersionKind]string{}, known: map[schema.GroupVersionKind]knownKind{}}
}

// Rules implements agent.Kinds.
func (k *kinds) Rules(kind schema.GroupVersionKind) interpreter.Rules {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.known[kind].rules
}

// invalidate has every kind read again, since a hub that has restarted does not know which rules changed meanwhile.
func (k *kinds) invalidate() { clear(k.versions) }

// load waits until the rules of a Work's kind are at least as new as the Work. It returns false if the hub no
// longer has that Work, so that a later event replaces it, or if ctx ends.
func (k *kinds) load(ctx context.Context, work *workv1alpha1.Work) bool {
	kind, version := agent.ManifestOf(work).GroupVersionKind(), work.Annotations[flotillav1alpha1.RulesAnnotation]
	needsNoRules := work.DeletionTimestamp != nil && work.Annotations[flotillav1alpha1.CountedAnnotation] == ""
	if last, read := k.versions[kind]; read && last == version || needsNoRules {
		return true
	}
	var description customkind.Description
	err := retry(ctx, "read the rules of "+kind.GroupKind().String(), func() (err error) {
		if description, err = k.hub.GetRules(ctx, work.Name); apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	if err != nil || schema.GroupVersionKind(description.Target) != kind {
		return false
	}
	k.versions[kind] = version
	// This is the only writer, so it needs no lock to read.
	if before, known := k.known[kind]; !known || !reflect.DeepEqual(before.description, description) {
		loaded := knownKind{description, description.Rules()}
		k.mu.Lock()
		k.known[kind] = loaded
		k.mu.Unlock()
		if known {
			k.notify(kind.GroupKind())
		}
	}
	return true
}
