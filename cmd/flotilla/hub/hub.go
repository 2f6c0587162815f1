// Package hub is the program `flotilla serve`: a control plane with the federation plugged in.
package hub

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"

	"github.com/flotilla-federation/flotilla/cmd/flotilla/hub/federation"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controlplane"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/server/conversion"
	"github.com/flotilla-federation/flotilla/pkg/server/reviewapi"
	"github.com/flotilla-federation/flotilla/pkg/server/worksapi"
)

// Name names the hub in its kubeconfig and its certificates.
const Name = "karmada-apiserver"

// serviceRange only has to be large: members allocate their own addresses.
const serviceRange = "10.96.0.0/12"

// housekeeping are the controllers that a hub runs. Workloads run on members,
// so their controllers would only make pods that nothing starts.
var housekeeping = []string{
	names.NamespaceController,
	names.GarbageCollectorController,
	names.ServiceAccountTokenController,
	names.TTLAfterFinishedController,
	names.CertificateSigningRequestSigningController,
	names.CertificateSigningRequestCleanerController,
	names.BootstrapSignerController,
	names.TokenCleanerController,
}

var disabledAdmission = []string{
	// These depend on controllers that a hub lacks. They would refuse templates, or add finalizers that nothing removes.
	"ServiceAccount", "StorageObjectInUseProtection", "PodGroupProtection", "ResourceQuota",
	// These default or refuse by classes and settings, of which each member has its own.
	"DefaultStorageClass", "PersistentVolumeClaimResize", "DefaultIngressClass", "RuntimeClass", "Priority", "DefaultTolerationSeconds",
}

// Options configure a hub.
type Options struct {
	ControlPlane controlplane.Options
	Election     leader.Options
	Federation   federation.Options
}

// AddFlags registers the options and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.ControlPlane.AddFlags(flags)
	o.Election.AddFlags(flags)
	o.Federation.AddFlags(flags)
}

// Run serves until ctx ends or a part of the hub fails.
func Run(ctx context.Context, o Options) error {
	if err := cmp.Or(o.Election.Validate(), o.Federation.Validate()); err != nil {
		return err
	}
	o.Election.Elect = o.Election.Elect && !o.ControlPlane.EmbedsEtcd()
	// A hub with keys of its own is most likely alone, and nothing may be there to restart it.
	o.Election.Patient = o.ControlPlane.PKIDir == ""
	election := leader.New(o.Election)
	large := apiserver.NewLarge(federation.LargeResources()...)
	fleet := federation.New(o.Federation, election, large.List)
	var installed atomic.Pointer[[]crds.Manifest]
	installs := func(name string) bool {
		// Until the hub has chosen its definitions, that may be any.
		all := installed.Load()
		return all == nil || slices.ContainsFunc(*all, func(m crds.Manifest) bool { return m.Name == name })
	}
	return controlplane.Run(ctx, o.ControlPlane, controlplane.Spec{
		Name: Name,
		API: apiserver.Profile{
			ServiceRange:      serviceRange,
			InertTemplates:    true,
			Namespaces:        []string{object.SystemNamespace, object.ClusterNamespace},
			DisabledAdmission: disabledAdmission,
			Admission:         admission.NewChainHandler(fleet.Admission(), fleet.Guards(installs)),
			// Also without the queue: its objects may be stored from an earlier run.
			Converters: map[string]http.RoundTripper{conversion.Host: conversion.Webhook{}},
			Routes:     fleet.Routes,
			Large:      large,
			Extension: &apiserver.Extension{
				GroupVersions: []schema.GroupVersion{workv1alpha1.GroupVersion, reviewv1alpha1.GroupVersion},
				New: func(base *genericapiserver.Config, delegate genericapiserver.DelegationTarget) (*genericapiserver.GenericAPIServer, error) {
					server, err := worksapi.NewServer(fleet.Works(), base, delegate)
					if err != nil {
						return nil, err
					}
					return server, reviewapi.Install(server, fleet.Reviews()...)
				},
			},
		},
		CRDs: func(ctx context.Context, loopback *rest.Config) ([]crds.Manifest, error) {
			manifests, err := fleet.Definitions(ctx, loopback)
			if err != nil {
				return nil, err
			}
			installed.Store(&manifests)
			return conversion.Declare(manifests)
		},
		Controllers: housekeeping,
		Uncollected: []schema.GroupResource{{Group: workv1alpha1.GroupVersion.Group, Resource: "works"}},
		Election:    election,
		Connect:     fleet.Connect,
		Ready:       fleet.Ready,
		Stalled:     fleet.Stalled,
		Run: func(ctx context.Context, loopback *rest.Config) error {
			group, ctx := errgroup.WithContext(ctx)
			group.Go(func() error { return aggregateRoles(ctx, loopback) })
			group.Go(func() error { return fleet.Run(ctx, loopback) })
			return group.Wait()
		},
	})
}
