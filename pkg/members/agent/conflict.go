package agent

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

const howToAdopt = "to adopt it, set the policy's conflictResolution to Overwrite, or annotate the template with " +
	workv1alpha1.ConflictResolutionAnnotation + "=" + workv1alpha1.ConflictOverwrite

var (
	errUnmanaged    = errors.New("the member already has this object, and no hub manages it; " + howToAdopt)
	errEarlierShare = errors.New("the member still has a Job of this name from an earlier share, whose pods have been " +
		"counted; delete it there, and this share will run")
)

// conflict says why observed must not be made into desired, or returns nil.
func conflict(desired, observed *unstructured.Unstructured) error {
	hub := manifest.Label(observed, flotillav1alpha1.HubLabel)
	switch {
	case earlierShare(desired, observed):
		return errEarlierShare
	case manifest.Annotation(desired, workv1alpha1.ConflictResolutionAnnotation) == workv1alpha1.ConflictOverwrite:
		return nil
	case object.KeyOf(observed).IsNamespace() && released(observed):
		// A member that joins again still has the namespaces that it was left, and they have no policy to say Overwrite.
		return nil
	case !manifest.Managed(observed) && manifest.LeftBehind(observed, manifest.OriginOf(desired)):
		return nil
	case !manifest.Managed(observed):
		return errUnmanaged
	case hub != "" && hub != manifest.Label(desired, flotillav1alpha1.HubLabel):
		return fmt.Errorf("another hub, %s, manages this object on the member; %s", hub, howToAdopt)
	}
	return nil
}

// earlierShare reports whether desired is a share of a Job, and observed was left by a share that has been retired:
// released, or abandoned when the cluster was unjoined. Taking it over would count its pods twice and run none.
func earlierShare(desired, observed *unstructured.Unstructured) bool {
	if manifest.Annotation(desired, flotillav1alpha1.ShareAnnotation) == "" {
		return false
	}
	return released(observed) || manifest.TemplateUID(observed) == manifest.TemplateUID(desired) &&
		manifest.Label(observed, workv1alpha1.IDLabel) != manifest.Label(desired, workv1alpha1.IDLabel)
}

func released(obj *unstructured.Unstructured) bool {
	return manifest.Label(obj, flotillav1alpha1.PreservedLabel) == "true"
}
