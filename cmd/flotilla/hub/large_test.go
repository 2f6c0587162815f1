package hub

import (
	"io/fs"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/artifacts/crds"
)

// The API server reads these fields as they were stored, so a default in them would not reach older objects.
func TestLargeResourcesNeedNothingDoneToTheirBulk(t *testing.T) {
	var check func(path string, schema apiextensionsv1.JSONSchemaProps)
	check = func(path string, schema apiextensionsv1.JSONSchemaProps) {
		if schema.Default != nil {
			t.Errorf("%s has a default", path)
		}
		for name, field := range schema.Properties {
			check(path+"."+name, field)
		}
		if schema.Items != nil {
			check(path+"[]", *schema.Items.Schema)
		}
		if values := schema.AdditionalProperties; values != nil && values.Schema != nil {
			check(path+"[]", *values.Schema)
		}
	}
	for _, resource := range largeResources() {
		content, err := fs.ReadFile(crds.Files, resource.Group+"_"+resource.Resource+".yaml")
		if err != nil {
			t.Fatal(err)
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(content, &crd); err != nil || len(crd.Spec.Versions) != 1 {
			t.Fatalf("%s has %d versions: %v", resource, len(crd.Spec.Versions), err)
		}
		root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
		check(crd.Name+": status", root["status"])
		check(crd.Name+": spec.clusters", root["spec"].Properties["clusters"])
	}
}
