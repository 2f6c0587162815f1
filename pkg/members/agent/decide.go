package agent

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// step is what to do next about a copy.
type step string

const (
	leave  step = "leave it"
	write  step = "write it"
	read   step = "read it from the member and decide again"
	await  step = "wait until it is gone"
	reject step = "refuse, as it is someone else's"
)

// copyState is what a decision needs besides the two objects.
type copyState struct {
	// live is set if the copy was just read. The watch misses unstamped objects, and drops managed fields.
	live bool
	// ended is set if the copy has run to its end.
	ended bool
	// fingerprint is that of the copy just after desired was last written, if it has been.
	fingerprint string
}

// decide returns the next step from observed, which is nil if no copy is known, towards desired.
func decide(desired, observed *unstructured.Unstructured, known copyState) step {
	if observed == nil {
		switch {
		case !known.ended:
			return write
		case !known.live:
			return read
		}
		return leave
	}
	switch {
	case conflict(desired, observed) != nil:
		return reject
	case observed.GetDeletionTimestamp() != nil:
		if known.ended {
			return leave
		}
		return await
	case manifest.Covers(observed, desired):
		return leave
	}
	if known.fingerprint != "" {
		if now, err := manifest.Fingerprint(observed, desired); err == nil && now == known.fingerprint {
			return leave
		}
	}
	if manifest.Adopting(observed) && !known.live {
		return read
	}
	return write
}

// reportable returns the version of the copy whose status describes the Work, or nil. undeleted is the last version
// seen before a deletion began.
func reportable(rules interpreter.Rules, rendered, observed, undeleted *unstructured.Unstructured) *unstructured.Unstructured {
	if observed != nil && !copyOf(rendered, observed) {
		return nil
	}
	if observed != nil && observed.GetDeletionTimestamp() == nil {
		return observed
	}
	if finishedCopy(rules, rendered, undeleted) {
		return undeleted
	}
	// A Pod that is deleted while it runs ends as Failed or Succeeded, but has not run to its end.
	if finishedCopy(rules, rendered, observed) {
		return nil
	}
	return observed
}

// copyOf reports whether obj is a managed copy of the manifest's template. A held manifest may name no template.
func copyOf(rendered, obj *unstructured.Unstructured) bool {
	uid := manifest.TemplateUID(rendered)
	return manifest.Managed(obj) && (uid == "" || uid == manifest.TemplateUID(obj)) && !earlierShare(rendered, obj)
}

// finishedCopy reports whether obj, which may be nil, is a copy of the manifest's template that has finished.
func finishedCopy(rules interpreter.Rules, rendered, obj *unstructured.Unstructured) bool {
	return obj != nil && copyOf(rendered, obj) && !interpreter.LongRunning(rendered) && progressOf(rules, obj).Finished
}

func progressOf(rules interpreter.Rules, obj *unstructured.Unstructured) interpreter.Progress {
	kind := obj.GroupVersionKind().GroupKind()
	if !interpreter.Ends(kind) {
		return interpreter.Progress{}
	}
	// The status shows an end even if Reflect also fails.
	status, _, _ := rules.Reflect(obj)
	return interpreter.ProgressOf(kind, status)
}
