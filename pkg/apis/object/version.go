package object

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// WellFormed reports whether an API server could serve a group and version. They become part of a URL.
func WellFormed(version schema.GroupVersion) bool {
	return len(validation.IsDNS1035Label(version.Version)) == 0 &&
		(version.Group == "" || len(validation.IsDNS1123Subdomain(version.Group)) == 0)
}
