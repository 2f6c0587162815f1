package reviewapi

import (
	"net/http"
	"strings"

	"github.com/emicklei/go-restful/v3"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/apiserver/pkg/endpoints/metrics"
	genericapiserver "k8s.io/apiserver/pkg/server"
)

// Install adds the resources, and their discovery, to a link of the API server's delegation chain.
func Install(server *genericapiserver.GenericAPIServer, resources ...Resource) error {
	gv := reviewv1alpha1.GroupVersion
	service := new(restful.WebService).Path(genericapiserver.APIGroupPrefix + "/" + gv.String())
	var listed []metav1.APIResource
	for _, resource := range resources {
		listed = append(listed, metav1.APIResource{
			Name: resource.name, SingularName: strings.ToLower(resource.kind), Verbs: metav1.Verbs{"create"},
			Group: gv.Group, Version: gv.Version, Kind: resource.kind,
		})
		serve := func(req *restful.Request, resp *restful.Response) {
			resource.serve(server.Authorizer, resp, req.Request)
		}
		service.Route(service.POST(resource.name).Produces(runtime.ContentTypeJSON).To(
			metrics.InstrumentRouteFunc(http.MethodPost, gv.Group, gv.Version, resource.name, "", "resource", metrics.APIServerComponent, false, "", serve)))
	}
	lister := discovery.APIResourceListerFunc(func() []metav1.APIResource { return listed })
	discovery.NewAPIVersionHandler(server.Serializer, gv, lister).AddToWebService(service)
	server.Handler.GoRestfulContainer.Add(service)

	version := metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: gv.Version}
	group := metav1.APIGroup{Name: gv.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version}
	server.Handler.GoRestfulContainer.Add(discovery.NewAPIGroupHandler(server.Serializer, group).WebService())

	aggregated, err := endpoints.ConvertGroupVersionIntoToDiscovery(listed)
	if err != nil {
		return err
	}
	server.AggregatedDiscoveryGroupManager.AddGroupVersion(gv.Group, apidiscoveryv2.APIVersionDiscovery{
		Version: gv.Version, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent, Resources: aggregated,
	})
	return nil
}
