package render

import (
	"fmt"
	"strconv"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// Revision is what the clusters at one revision of a rollout are rendered from.
type Revision struct {
	// Content is the revision's template, with the current replica count.
	Content *binding.Content
	// Overrides are the policies that selected it, in order.
	Overrides []*override.Policy
	// Err, if set, holds the copies at this revision.
	Err error
}

// fillAt is fill for a cluster at one revision of a rollout.
func (in Input) fillAt(number int64, work *workv1alpha1.Work, cluster string, share *workv1alpha2.TargetCluster) error {
	revision, known := in.Revisions[number]
	err := revision.Err
	if !known {
		err = fmt.Errorf("the binding's rollout has no revision %d", number)
	}
	if err == nil {
		in.Content, in.revision = revision.Content, &revision
		err = in.fill(work, cluster, share)
	}
	// This is set last. Otherwise the copy would get it too, and be rewritten when its policy gains or loses a rollout.
	work.Annotations[flotillav1alpha1.RevisionAnnotation] = strconv.FormatInt(number, 10)
	return err
}

// selected returns the override policies that apply to the content, in order.
func (in Input) selected() []*override.Policy {
	if in.revision != nil {
		return in.revision.Overrides
	}
	return in.memo.overrides()
}
