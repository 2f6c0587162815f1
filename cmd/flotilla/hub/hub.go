package hub

import (
	"cmp"
	"context"
	"net/http"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controlplane"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/server/conversion"
)

// Name names the hub in its kubeconfig and its certificates.
const Name = "karmada-apiserver"

// serviceRange only has to be large: members allocate their own addresses.
const serviceRange = "10.96.0.0/12"

// kubernetesControllers are those of kube-controller-manager that a hub runs. Workloads run on members,
// so their controllers would only make pods that nothing starts.
var kubernetesControllers = []string{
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
	// These depend on controllers that a hub lacks. They would reject templates, or add finalizers that nothing removes.
	"ServiceAccount", "StorageObjectInUseProtection", "PodGroupProtection", "ResourceQuota",
	// These default or reject by classes and settings, of which each member has its own.
	"DefaultStorageClass", "PersistentVolumeClaimResize", "DefaultIngressClass", "RuntimeClass", "Priority", "DefaultTolerationSeconds",
}

// Run serves until ctx ends or a part of the hub fails.
func Run(ctx context.Context, o Options) error {
	if err := o.validate(); err != nil {
		return err
	}
	o.Election.Elect = o.Election.Elect && !o.ControlPlane.EmbedsEtcd()
	// A hub with keys of its own is most likely alone, and nothing may be there to restart it.
	o.Election.Patient = o.ControlPlane.PKIDir == ""
	election, large := leader.New(o.Election), apiserver.NewLarge(largeResources()...)
	return controlplane.Run(ctx, o.ControlPlane, controlplane.Spec{
		Name: Name,
		API: apiserver.Profile{
			ServiceRange:      serviceRange,
			InertTemplates:    true,
			Namespaces:        []string{object.SystemNamespace, object.ClusterNamespace},
			DisabledAdmission: disabledAdmission,
			// Also without the queue: its objects may be stored from an earlier run.
			Converters: map[string]http.RoundTripper{conversion.Host: conversion.Webhook{}},
			Large:      large,
		},
		Controllers: kubernetesControllers,
		Uncollected: []schema.GroupResource{{Group: workv1alpha1.GroupVersion.Group, Resource: "works"}},
		Election:    election,
		NewProgram: func(loopback *rest.Config) (controlplane.Program, error) {
			return newReplica(o.Federation, election, large, loopback)
		},
	})
}

// Options configure a hub.
type Options struct {
	ControlPlane controlplane.Options
	Election     leader.Options
	Federation   FederationOptions
}

// AddFlags registers the options and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.ControlPlane.AddFlags(flags)
	o.Election.AddFlags(flags)
	o.Federation.AddFlags(flags)
}

func (o *Options) validate() error {
	return cmp.Or(o.Election.Validate(), o.Federation.cluster.Validate(), o.Federation.failover.Validate())
}

// FederationOptions are the flags that the sandbox also takes, and passes on to its hub.
type FederationOptions struct {
	verboseEvents bool
	disable       features
	cluster       monitor.Options
	failover      failover.Options
}

// AddFlags registers the flags and sets their defaults.
func (o *FederationOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.verboseEvents, "verbose-events", false, "Record all of Karmada's success Events, not only warnings and changes of placement.")
	flags.Var(&o.disable, "disable", "Parts to leave out, separated by commas: queueing, training, or queue-scheduler if another program reserves quota.")
	o.cluster.AddFlags(flags)
	o.failover.AddFlags(flags)
}
