package apiserver

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Serves returns nil while objects of a CRD can be created.
func (s *Server) Serves(name string) error {
	switch crd, err := s.definitions.Get(name); {
	case err != nil:
		return fmt.Errorf("the definition %s is gone; a restart installs it again", name)
	case crd.DeletionTimestamp != nil:
		return fmt.Errorf("the definition %s is being deleted", name)
	case !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
		return fmt.Errorf("the definition %s is not established", name)
	}
	return nil
}
