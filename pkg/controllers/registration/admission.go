package registration

import (
	"context"
	"errors"

	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

// Admission returns a plugin that rejects at once the requests that the approver would deny. So a dry run tells
// whether a member can enrol, and tokens and agents can leave no other request for somebody to approve by mistake.
func (f *AgentFilter) Admission() admission.ValidationInterface {
	return plugin{Handler: admission.NewHandler(admission.Create), filter: f}
}

type plugin struct {
	*admission.Handler
	filter *AgentFilter
}

func (p plugin) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if a.GetResource().GroupResource() != certificatesv1.Resource(csrResource) || a.GetSubresource() != "" {
		return nil
	}
	csr := &certificatesv1.CertificateSigningRequest{}
	if err := o.GetObjectConvertor().Convert(a.GetObject(), csr, nil); err != nil {
		return apierrors.NewInternalError(err)
	}
	if _, reserved := bootstrap.ClusterOf(csr.Name); reserved && csr.Name != csr.Spec.Username {
		return admission.NewForbidden(a, errors.New("the name is kept for the renewals of that agent"))
	}
	if !isAgentRequest(csr) {
		return nil
	}
	if !p.filter.registrations.started() {
		return errStarting
	}
	var why rejection
	switch err := p.filter.hub.review(ctx, csr, client.DryRunAll); {
	case errors.As(err, &why):
		// Without the usual preamble: this is what the user of karmadactl register reads.
		forbidden := apierrors.NewForbidden(certificatesv1.Resource(csrResource), csr.Name, why)
		forbidden.ErrStatus.Message = why.Error()
		return forbidden
	case err != nil:
		return apierrors.NewInternalError(err)
	}
	return nil
}
