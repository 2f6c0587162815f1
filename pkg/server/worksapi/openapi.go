package worksapi

import (
	_ "embed"
	"path"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/handler3"
	"sigs.k8s.io/yaml"
)

// generatedCRD is never installed. It is the source of the names, columns and schema of Works.
//
//go:embed work.karmada.io_works.yaml
var generatedCRD []byte

func definition() (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, yaml.Unmarshal(generatedCRD, crd)
}

// installOpenAPI serves the documents that a CRD would get, less the rejected verbs, for the aggregator to collect.
func installOpenAPI(server *genericapiserver.GenericAPIServer, crd *apiextensionsv1.CustomResourceDefinition) error {
	v2, err := builder.BuildOpenAPIV2(crd, kind.Version, builder.Options{V2: true, StripValueValidation: true, StripNullable: true})
	if err != nil {
		return err
	}
	for route, item := range v2.Paths.Paths {
		if !strings.HasSuffix(route, "/status") {
			item.Post, item.Put, item.Patch, item.Delete = nil, nil, nil, nil
			v2.Paths.Paths[route] = item
		}
	}
	v2.Definitions = handler.PruneDefaults(v2.Definitions)
	handler.NewOpenAPIService(v2).RegisterOpenAPIVersionedService("/openapi/v2", server.Handler.NonGoRestfulMux)

	v3, err := builder.BuildOpenAPIV3(crd, kind.Version, builder.Options{})
	if err != nil {
		return err
	}
	for route, item := range v3.Paths.Paths {
		if !strings.HasSuffix(route, "/status") {
			item.Post, item.Put, item.Patch, item.Delete = nil, nil, nil, nil
		}
	}
	service := handler3.NewOpenAPIService()
	service.UpdateGroupVersion(path.Join("apis", kind.Group, kind.Version), v3)
	return service.RegisterOpenAPIV3VersionedService("/openapi/v3", server.Handler.NonGoRestfulMux)
}
