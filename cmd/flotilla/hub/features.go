package hub

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/klog/v2"

	artifacts "github.com/flotilla-federation/flotilla/artifacts/crds"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
	"github.com/flotilla-federation/flotilla/pkg/server/conversion"
)

// The parts of a hub that --disable can leave out.
const (
	featureQueueing       = "queueing"
	featureQueueScheduler = "queue-scheduler"
	featureTraining       = "training"
)

var (
	allFeatures = features{featureQueueing, featureQueueScheduler, featureTraining}
	featureCRDs = map[string]fs.FS{featureQueueing: artifacts.Queueing, featureTraining: artifacts.Training}
)

// features is a list of such parts. As a flag it takes names separated by commas, and may be repeated.
type features []string

func (f features) has(name string) bool { return slices.Contains(f, name) }

// Set implements pflag.Value.
func (f *features) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		switch name = strings.TrimSpace(name); {
		case name == "":
		case allFeatures.has(name):
			*f = append(*f, name)
		default:
			return fmt.Errorf("%q is not one of %s", name, allFeatures)
		}
	}
	return nil
}

// String implements pflag.Value.
func (f features) String() string { return strings.Join(f, ",") }

// Type implements pflag.Value.
func (features) Type() string { return "names" }

// definitions are the CRDs that a hub may install: its core ones, and those of each feature that is not disabled.
type definitions struct {
	core      []crds.Manifest
	byFeature map[string][]crds.Manifest
}

func readDefinitions(disabled features) (definitions, error) {
	core, err := crds.Read(artifacts.Files)
	d := definitions{core: core, byFeature: map[string][]crds.Manifest{}}
	for _, name := range allFeatures {
		if err != nil || disabled.has(name) {
			continue
		}
		if d.byFeature[name] = nil; featureCRDs[name] != nil {
			d.byFeature[name], err = crds.Read(featureCRDs[name])
		}
	}
	return d, err
}

// choose returns the CRDs to install. It leaves out a feature whose kinds someone else has defined, as those who
// propagate Kueue's or Kubeflow's objects have.
func (d definitions) choose(ctx context.Context, api apiextensionsclient.Interface) ([]crds.Manifest, error) {
	chosen := slices.Clone(d.core)
	for name, manifests := range d.byFeature {
		switch foreign, err := crds.FindForeign(ctx, api, manifests); {
		case err != nil:
			return nil, err
		case foreign != "":
			klog.InfoS("Leaving a feature out, because someone else has installed one of its CRDs", "feature", name, "crd", foreign)
		default:
			chosen = append(chosen, manifests...)
		}
	}
	return conversion.Declare(chosen)
}

// enabled returns the features whose CRDs are among those installed.
func (d definitions) enabled(installed []crds.Manifest) (enabled features) {
	for name, manifests := range d.byFeature {
		if len(manifests) == 0 || defines(installed, manifests[0].Name) {
			enabled = append(enabled, name)
		}
	}
	return enabled
}

// includes reports whether the hub may install the CRD of a name.
func (d definitions) includes(name string) bool {
	return defines(d.core, name) || slices.ContainsFunc(allFeatures, func(feature string) bool { return defines(d.byFeature[feature], name) })
}

func defines(manifests []crds.Manifest, name string) bool {
	return slices.ContainsFunc(manifests, func(m crds.Manifest) bool { return m.Name == name })
}
