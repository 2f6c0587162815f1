package worksapi

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/emicklei/go-restful/v3"
	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/managedfields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/endpoints"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

var (
	resource = workv1alpha1.GroupVersion.WithResource("works").GroupResource()
	kind     = workv1alpha1.GroupVersion.WithKind("Work")

	scheme = newScheme()
	codecs = textCodecs{serializer.NewCodecFactory(scheme)}
)

// NewServer returns a link of the API server's delegation chain that serves the Works in store and passes every
// other request to delegate. base is the kube-apiserver's generic configuration, before Complete.
func NewServer(store *workstore.Store, base *genericapiserver.Config, delegate genericapiserver.DelegationTarget) (*genericapiserver.GenericAPIServer, error) {
	crd, err := definition()
	if err != nil {
		return nil, fmt.Errorf("reading the definition of Works: %w", err)
	}
	reader, err := newReader(store, crd)
	if err != nil {
		return nil, fmt.Errorf("preparing the columns of Works: %w", err)
	}

	config := *base
	config.PostStartHooks = map[string]genericapiserver.PostStartHookConfigEntry{}
	config.RESTOptionsGetter = nil
	config.OpenAPIConfig, config.OpenAPIV3Config = nil, nil
	server, err := config.Complete(nil).New("works", delegate)
	if err != nil {
		return nil, err
	}

	// InstallAPIGroup would claim all of /apis/work.karmada.io, and hide the bindings in its other version.
	version := endpoints.APIGroupVersion{
		Root:         genericapiserver.APIGroupPrefix,
		GroupVersion: workv1alpha1.GroupVersion,
		Storage:      map[string]rest.Storage{"works": reader, "works/status": &statusWriter{reader.getter}},

		Serializer:            codecs,
		ParameterCodec:        runtime.NewParameterCodec(scheme),
		Typer:                 scheme,
		Creater:               scheme, //nolint:misspell // the library's spelling
		Convertor:             scheme,
		ConvertabilityChecker: scheme,
		Defaulter:             scheme,
		UnsafeConvertor:       runtime.UnsafeObjectConvertor(scheme),
		Namer:                 meta.NewAccessor(),
		TypeConverter:         managedfields.NewDeducedTypeConverter(),

		EquivalentResourceRegistry: config.EquivalentResourceRegistry,
		Authorizer:                 config.Authorization.Authorizer,
		Admit:                      config.AdmissionControl,
		MinRequestTimeout:          time.Duration(config.MinRequestTimeout) * time.Second,
		MaxRequestBodyBytes:        config.MaxRequestBodyBytes,
	}
	resources, _, err := version.InstallREST(server.Handler.GoRestfulContainer)
	if err != nil {
		return nil, fmt.Errorf("installing the Works API: %w", err)
	}
	server.Handler.GoRestfulContainer.Filter(rejectWrites)
	server.Handler.GoRestfulContainer.Filter(storeQuery)
	server.AggregatedDiscoveryGroupManager.AddGroupVersion(kind.Group, apidiscoveryv2.APIVersionDiscovery{
		Version:   kind.Version,
		Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent,
		Resources: resources,
	})
	if err := installOpenAPI(server, crd); err != nil {
		return nil, fmt.Errorf("describing the Works API: %w", err)
	}
	return server, nil
}

// rejectWrites explains the verbs that have no route. Routes for them would show in discovery, and the namespace
// controller would then wait for ever to delete Works.
func rejectWrites(req *restful.Request, resp *restful.Response, chain *restful.FilterChain) {
	info, ok := request.RequestInfoFrom(req.Request.Context())
	if !ok || info.Resource != resource.Resource || info.Subresource != "" || req.Request.Method == http.MethodGet {
		chain.ProcessFilter(req, resp)
		return
	}
	rejection := apierrors.NewMethodNotSupported(resource, info.Verb)
	rejection.ErrStatus.Message = "cannot " + info.Verb + " Works: the hub computes them from templates, bindings and policies, " +
		"so change those instead; only works/status can be written"
	responsewriters.ErrorNegotiated(rejection, codecs, workv1alpha1.GroupVersion, resp, req.Request)
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(workv1alpha1.AddToScheme(scheme))
	// The handlers convert to an internal version. Here it has the same types.
	internal := schema.GroupVersion{Group: kind.Group, Version: runtime.APIVersionInternal}
	scheme.AddKnownTypes(internal, &workv1alpha1.Work{}, &workv1alpha1.WorkList{})
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	return scheme
}

// textCodecs leaves out protobuf, which Works have no encoding for, so that a client which prefers it gets JSON.
type textCodecs struct {
	runtime.NegotiatedSerializer
}

func (c textCodecs) SupportedMediaTypes() []runtime.SerializerInfo {
	all := slices.Clone(c.NegotiatedSerializer.SupportedMediaTypes())
	return slices.DeleteFunc(all, func(info runtime.SerializerInfo) bool { return !info.EncodesAsText })
}
