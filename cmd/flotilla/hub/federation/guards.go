package federation

import (
	"errors"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/pkg/server/admission/onhub"
)

// Guards returns the admission that keeps users' objects from changing how the hub behaves. It follows Admission.
// installs reports whether the hub installs the CRD of a name.
func (f *Federation) Guards(installs func(name string) bool) admission.Interface {
	loopback := func() (*rest.Config, error) {
		if hub := f.clients.Load(); hub != nil {
			return hub.loopback, nil
		}
		return nil, errors.New("the hub is still starting")
	}
	return admission.NewChainHandler(onhub.Marks(f.live), onhub.Guard(f.live, installs), onhub.Protected(loopback))
}
