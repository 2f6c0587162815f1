package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"

	crdinformers "k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions/apiextensions/v1"
	crdlisters "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	genericapifilters "k8s.io/apiserver/pkg/endpoints/filters"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/util/notfoundhandler"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	aggregatorapiserver "k8s.io/kube-aggregator/pkg/apiserver"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	controlplaneapiserver "k8s.io/kubernetes/pkg/controlplane/apiserver"
	"k8s.io/kubernetes/pkg/kubeapiserver/authorizer/modes"

	"github.com/flotilla-federation/flotilla/pkg/kube/intern"

	// These register metrics of the process, its clients and its queues.
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/workqueue"
)

// Config says where an API server listens and stores, and whom it trusts.
type Config struct {
	Profile
	Settings Settings

	Listener net.Listener
	// AdvertiseAddress is the address that discovery reports.
	AdvertiseAddress net.IP
	Etcd             storagebackend.TransportConfig
	Files            Files
	// CheckKeys rejects an etcd that was written with other keys than those in Files.
	CheckKeys bool
	// Replicated is whether other servers may share the etcd.
	Replicated bool
	// Ready is one more check of /readyz.
	Ready func() error
	// Writable is its check "storage", which is apart so that a probe can exclude it.
	Writable func() error
}

// Files are the paths of an API server's keys and settings.
type Files struct {
	CA string
	// Serving holds a certificate and its key, and is read again when it changes.
	Serving           string
	ServiceAccountKey string
	Authentication    string
	Encryption        string
}

// Profile is how one kind of API server differs from another.
type Profile struct {
	// ServiceRange is the CIDR from which Services get their addresses.
	ServiceRange string
	// Unrouted are networks that exist only in this server's objects. It dials no address in them, which could be someone else's.
	Unrouted []netip.Prefix
	// InertTemplates keeps the objects that are meant for other clusters from acting on this server.
	InertTemplates bool
	// Namespaces always exist, as kube-system does.
	Namespaces []string
	// DisabledAdmission names the default admission plugins to leave out.
	DisabledAdmission []string
	// Converters answer, in memory, the conversion webhooks whose URLs have these hosts.
	Converters map[string]http.RoundTripper
	// Large, if set, makes some custom resources cheaper to read.
	Large *Large
}

// Plugins are the parts that a program adds to an API server.
type Plugins struct {
	// Admission, if set, runs after Kubernetes' plugins, for built-in and custom resources.
	Admission admission.Interface
	// Routes, if set, sees each request once it is authorized, and hands on those that it does not answer.
	Routes func(next http.Handler) http.Handler
	// Extension, if set, serves more APIs.
	Extension *Extension
}

// Extension serves APIs ahead of custom resources, and may share a group with them.
type Extension struct {
	GroupVersions []schema.GroupVersion
	// New builds its server from a copy of base. It hands to delegate what it does not serve.
	New func(base *genericapiserver.Config, delegate genericapiserver.DelegationTarget) (*genericapiserver.GenericAPIServer, error)
}

// Server is an API server. A process can have only one,
// because Kubernetes keeps feature gates and metrics in globals.
type Server struct {
	own    Config
	config *app.Config

	// Build sets these.
	run         func(context.Context) error
	handler     http.Handler
	definitions crdlisters.CustomResourceDefinitionLister
}

// New connects to etcd and configures a server. Its plugins may need its Loopback, so Build adds them afterwards.
func New(ctx context.Context, c Config) (*Server, error) {
	options, err := c.options(ctx)
	if err != nil {
		return nil, err
	}
	if err := probeEtcd(ctx, options.Etcd.StorageConfig); err != nil {
		return nil, err
	}
	if c.CheckKeys {
		if err := checkKeys(ctx, options.Etcd.StorageConfig, c.Files); err != nil {
			return nil, err
		}
	}
	config, err := app.NewConfig(options)
	if err != nil {
		return nil, err
	}
	return &Server{own: c, config: config}, nil
}

// Build makes the server ready to run. No request may be sent to it before.
func (s *Server) Build(plugins Plugins) (err error) {
	c, config, options := s.own, s.config, s.config.Options
	kube, extensions := config.KubeAPIs.ControlPlane.Generic, &config.ApiExtensions.GenericConfig.Config
	for _, generic := range []*genericapiserver.Config{kube, extensions, &config.Aggregator.GenericConfig.Config} {
		generic.EffectiveVersion = releasedVersion{generic.EffectiveVersion}
		generic.RESTOptionsGetter = storeMiddleware{generic.RESTOptionsGetter, explainEtcdErrors}
		if c.Replicated && generic.APIServerID != "" {
			// The id comes from the host's name, so two replicas on one machine would fight over one Lease.
			generic.APIServerID += fmt.Sprintf("-%d", options.SecureServing.BindPort)
		}
		if plugins.Admission != nil {
			generic.AdmissionControl = admission.NewChainHandler(generic.AdmissionControl, plugins.Admission)
		}
	}
	custom := &config.ApiExtensions.ExtraConfig
	custom.CRDRESTOptionsGetter = storeMiddleware{storeMiddleware{custom.CRDRESTOptionsGetter, explainEtcdErrors}, c.Large.trackStores}
	if options.Etcd.EnableWatchCache && !c.Settings.sets("watch-cache-sizes") {
		custom.CRDRESTOptionsGetter = storeMiddleware{custom.CRDRESTOptionsGetter, shareValues(&intern.Pool{}, c.Large)}
	}
	custom.CRDRESTOptionsGetter = storeMiddleware{custom.CRDRESTOptionsGetter, limitDepth}
	custom.AuthResolverWrapper = answerInMemory(custom.AuthResolverWrapper, c.Converters)
	if len(c.Unrouted) > 0 && kube.EgressSelector == nil {
		config.KubeAPIs.ControlPlane.ProxyTransport.DialContext = rejectingDialer(c.Unrouted)
	}
	var transformCRDs cache.TransformFunc
	if c.InertTemplates {
		if transformCRDs, err = hideTemplates(config); err != nil {
			return err
		}
	}

	// Any other authorizer could deny what RBAC allows.
	if front := &config.Aggregator.GenericConfig.Authorization; slices.Equal(options.Authorization.Modes, []string{modes.ModeRBAC}) {
		if front.Authorizer, err = ownGrantsFirst(front.Authorizer, config.KubeAPIs.ControlPlane.VersionedInformers); err != nil {
			return err
		}
	}
	if front := config.Aggregator.GenericConfig; plugins.Routes != nil {
		filters := front.BuildHandlerChainFunc
		front.BuildHandlerChainFunc = func(api http.Handler, generic *genericapiserver.Config) http.Handler {
			return filters(plugins.Routes(api), generic)
		}
	}

	aggregator, crds, err := chain(config, plugins.Extension)
	if err != nil {
		return err
	}
	if err := errors.Join(crds.Informer().SetTransform(transformCRDs), aggregator.GenericAPIServer.AddReadyzChecks(
		healthz.NamedCheck("flotilla", func(*http.Request) error { return c.Ready() }),
		healthz.NamedCheck("storage", func(*http.Request) error { return c.Writable() }),
	)); err != nil {
		return err
	}
	prepared, err := aggregator.PrepareRun()
	if err != nil {
		return err
	}
	s.run, s.handler, s.definitions = prepared.Run, aggregator.GenericAPIServer.Handler, crds.Lister()
	return nil
}

// chain links the servers in the order in which a request tries them: the
// aggregator, the built-in APIs, the extension, custom resources.
func chain(config *app.Config, extension *Extension) (*aggregatorapiserver.APIAggregator, crdinformers.CustomResourceDefinitionInformer, error) {
	// The extension completes its own configuration, so it gets one that is not yet completed.
	base := *config.KubeAPIs.ControlPlane.Generic
	completed, err := config.Complete()
	if err != nil {
		return nil, nil, err
	}
	notFound := notfoundhandler.New(base.Serializer, genericapifilters.NoMuxAndDiscoveryIncompleteKey)
	custom, err := completed.ApiExtensions.New(genericapiserver.NewEmptyDelegateWithCustomHandler(notFound))
	if err != nil {
		return nil, nil, err
	}

	delegate, order := custom.GenericAPIServer, discoveryOrder()
	if extension != nil {
		if delegate, err = extension.New(&base, delegate); err != nil {
			return nil, nil, fmt.Errorf("cannot serve %v: %w", extension.GroupVersions, err)
		}
		for _, gv := range extension.GroupVersions {
			order[gv] = customResourcePriority
		}
	}

	kube, err := completed.KubeAPIs.New(delegate)
	if err != nil {
		return nil, nil, err
	}
	crds := custom.Informers.Apiextensions().V1().CustomResourceDefinitions()
	aggregator, err := controlplaneapiserver.CreateAggregatorServer(completed.Aggregator, kube.ControlPlane.GenericAPIServer, crds, true, order)
	return aggregator, crds, err
}

// Run serves until ctx ends, and then drains requests.
func (s *Server) Run(ctx context.Context) error {
	return s.run(ctx)
}

// Loopback returns a new, unthrottled configuration for a client with every permission.
func (s *Server) Loopback() *rest.Config {
	config := rest.CopyConfig(s.config.KubeAPIs.ControlPlane.Generic.LoopbackClientConfig)
	config.QPS = -1
	// The server's own choice, protobuf, would not do for custom resources.
	config.ContentType = ""
	serve := func(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }
	config.Wrap(func(http.RoundTripper) http.RoundTripper { return inProcess{http.HandlerFunc(serve)} })
	return config
}
