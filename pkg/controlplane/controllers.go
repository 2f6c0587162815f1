package controlplane

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/options"
	gcconfig "k8s.io/kubernetes/pkg/controller/garbagecollector/config"
)

// runControllers runs Kubernetes' controller manager until ctx ends.
func runControllers(ctx context.Context, loopback *rest.Config, spec Spec, credentials *credentials) error {
	o, err := options.NewKubeControllerManagerOptions()
	if err != nil {
		return err
	}
	o.Master = loopback.Host
	o.SecureServing.BindPort = 0
	o.Generic.LeaderElection.LeaderElect = false
	o.Generic.Controllers = spec.Controllers
	o.ControllerShutdownTimeout = 5 * time.Second
	o.SAController.ServiceAccountKeyFile = credentials.files.ServiceAccountKey
	o.SAController.RootCAFile = credentials.files.CA
	o.CSRSigningController.ClusterSigningCertFile = credentials.files.CA
	o.CSRSigningController.ClusterSigningKeyFile = credentials.keys.CAKey()
	o.CSRSigningController.ClusterSigningDuration.Duration = credentials.life
	collector := o.GarbageCollectorController
	for _, resource := range spec.Uncollected {
		collector.GCIgnoredResources = append(collector.GCIgnoredResources, gcconfig.GroupResource(resource))
	}

	config, err := o.Config(ctx, app.KnownControllers(), app.ControllersDisabledByDefault(), app.ControllerAliases())
	if err != nil {
		return err
	}
	// The options can name a client only by a file, so the loopback client goes in afterwards.
	config.Kubeconfig = rest.CopyConfig(loopback)
	config.Kubeconfig.ContentType = runtime.ContentTypeProtobuf
	config.Kubeconfig.WarningHandlerWithContext = rest.NoWarnings{}
	if config.Client, err = kubernetes.NewForConfig(config.Kubeconfig); err != nil {
		return err
	}
	return app.Run(ctx, config.Complete())
}
