package apiserver

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/features"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	storagefactory "k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/controlplane/reconcilers"
	"k8s.io/kubernetes/pkg/kubeapiserver/authorizer/modes"
)

const (
	tokenIssuer = "https://kubernetes.default.svc.cluster.local"
	etcdTimeout = 15 * time.Second
)

func (c Config) options(ctx context.Context) (options.CompletedOptions, error) {
	o := options.NewServerRunOptions()

	o.SecureServing.Listener = c.Listener
	o.SecureServing.BindPort = c.Listener.Addr().(*net.TCPAddr).Port
	o.SecureServing.ServerCert.CertKey.CertFile = c.Files.Serving
	o.SecureServing.ServerCert.CertKey.KeyFile = c.Files.Serving
	o.GenericServerRunOptions.AdvertiseAddress = c.AdvertiseAddress
	// No pod reaches this server through the kubernetes Service, and a loopback address is no valid endpoint.
	o.EndpointReconcilerType = string(reconcilers.NoneEndpointReconcilerType)

	// Without these, one open watch holds up a shutdown for a minute.
	o.GenericServerRunOptions.ShutdownWatchTerminationGracePeriod = time.Second
	o.GenericServerRunOptions.ShutdownSendRetryAfter = true

	o.Etcd.StorageConfig.Transport = c.Etcd
	o.Etcd.EncryptionProviderConfigFilepath = c.Files.Encryption

	o.Authentication.AuthenticationConfigFile = c.Files.Authentication
	o.Authentication.ClientCert.ClientCA = c.Files.CA
	o.Authentication.BootstrapToken.Enable = true
	o.Authentication.ServiceAccounts.Issuers = []string{tokenIssuer}
	o.Authentication.ServiceAccounts.KeyFiles = []string{c.Files.ServiceAccountKey}
	o.ServiceAccountSigningKeyFile = c.Files.ServiceAccountKey
	o.Authorization.Modes = []string{modes.ModeRBAC}

	// Priority and fairness classifies every request, and most come from
	// controllers in this process, which it exempts. The limits on requests in flight remain.
	o.Features.EnablePriorityAndFairness = false

	if err := feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{
		// This self-test of the watch cache decodes every stored object every five minutes, also on an idle hub.
		string(features.DetectCacheInconsistency): false,
		// It starts a compressor for every event of a watch, long after the list.
		string(features.WatchListCompression): false,
	}); err != nil {
		return options.CompletedOptions{}, err
	}

	o.AllowPrivileged = true
	o.ServiceClusterIPRanges = c.ServiceRange
	o.SystemNamespaces = append(o.SystemNamespaces, c.Namespaces...)
	o.Admission.GenericAdmission.DisablePlugins = c.DisabledAdmission
	if plugins := o.Admission.GenericAdmission; c.InertTemplates {
		plugins.Decorators = append(plugins.Decorators, admission.DecoratorFunc(exemptOwnWrites))
	}

	if err := c.Settings.applyTo(o); err != nil {
		return options.CompletedOptions{}, err
	}
	if err := o.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return options.CompletedOptions{}, err
	}
	completed, err := o.Complete(ctx)
	if err != nil {
		return options.CompletedOptions{}, err
	}
	return completed, utilerrors.NewAggregate(completed.Validate())
}

// probeEtcd names an unreachable etcd as the cause, before Kubernetes meets it
// halfway through building its storage.
func probeEtcd(ctx context.Context, storage storagebackend.Config) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	result := make(chan error, 1)
	// Connecting takes no context.
	go func() {
		prober, err := storagefactory.CreateProber(storage)
		if err == nil {
			err = utilerrors.NewAggregate([]error{prober.Probe(ctx), prober.Close()})
		}
		result <- err
	}()
	var err error
	select {
	case err = <-result:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("cannot reach etcd at %s: %w", strings.Join(storage.Transport.ServerList, ","), err)
	}
	return nil
}
