package registration

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

// maxIDLength is ample for a UID.
const maxIDLength = 128

// rejection is a decision against a request, as opposed to a failure to reach one.
type rejection string

func (r rejection) Error() string { return string(r) }

func reject(format string, args ...any) error { return rejection(fmt.Sprintf(format, args...)) }

// agentRequest is what a well-formed request asks for.
type agentRequest struct {
	cluster, registration string
	// member is nil in a renewal.
	member *bootstrap.Member
}

// isAgentRequest reports whether this package decides a request. The others are left to an administrator.
func isAgentRequest(csr *certificatesv1.CertificateSigningRequest) bool {
	_, fromAgent := bootstrap.ClusterOf(csr.Spec.Username)
	_, enrols := csr.Annotations[bootstrap.MemberAnnotation]
	return fromAgent || enrols || slices.Contains(csr.Spec.Groups, bootstrap.TokenGroup)
}

// parseRequest rejects a request for anything but an agent's client certificate.
func parseRequest(csr *certificatesv1.CertificateSigningRequest) (agentRequest, error) {
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil {
		return agentRequest{}, reject("the request is not PEM")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil || request.CheckSignature() != nil {
		return agentRequest{}, reject("the request is malformed, or not signed by its key")
	}
	cluster, isAgent := bootstrap.ClusterOf(request.Subject.CommonName)
	c := agentRequest{cluster: cluster, registration: bootstrap.RegistrationIn(request.Subject)}
	otherUsage := func(usage certificatesv1.KeyUsage) bool {
		return usage != certificatesv1.UsageClientAuth && usage != certificatesv1.UsageDigitalSignature && usage != certificatesv1.UsageKeyEncipherment
	}
	switch {
	case csr.Spec.SignerName != certificatesv1.KubeAPIServerClientSignerName:
		return agentRequest{}, reject("the signer must be %s", certificatesv1.KubeAPIServerClientSignerName)
	case !isAgent || cluster == "":
		return agentRequest{}, reject("the common name must be %s", bootstrap.UserName("NAME"))
	case !slices.Equal(request.Subject.Organization, []string{bootstrap.AgentGroup}):
		return agentRequest{}, reject("the only organization must be %s", bootstrap.AgentGroup)
	case request.Subject.String() != bootstrap.Subject(c.cluster, c.registration).String():
		return agentRequest{}, reject("the subject may have only a common name, an organization and an organizational unit")
	case len(request.DNSNames)+len(request.IPAddresses)+len(request.EmailAddresses)+len(request.URIs) > 0:
		return agentRequest{}, reject("an agent's certificate has no alternative names")
	case !slices.Contains(csr.Spec.Usages, certificatesv1.UsageClientAuth) || slices.ContainsFunc(csr.Spec.Usages, otherUsage):
		return agentRequest{}, reject("an agent's certificate is for client authentication only")
	}

	if requester, renews := bootstrap.ClusterOf(csr.Spec.Username); renews {
		if requester != c.cluster || csr.Name != csr.Spec.Username {
			return agentRequest{}, reject("an agent may only renew its own certificate, in a request named %s", csr.Spec.Username)
		}
		return c, nil
	}
	if own, err := bootstrap.RegistrationOf(request.PublicKey); err != nil || c.registration != own {
		return agentRequest{}, reject("the organizational unit must be the SHA-256 of the request's public key")
	}
	c.member = &bootstrap.Member{}
	if err := json.Unmarshal([]byte(csr.Annotations[bootstrap.MemberAnnotation]), c.member); err != nil || c.member.ID == "" || len(c.member.ID) > maxIDLength {
		return agentRequest{}, reject("the annotation %s must be JSON with the member's id", bootstrap.MemberAnnotation)
	}
	return c, nil
}

// owns reports whether a Cluster belongs to the request's registration.
func (c agentRequest) owns(cluster *clusterv1alpha1.Cluster) bool {
	return cluster.Name == c.cluster && cluster.Spec.SyncMode == clusterv1alpha1.Pull &&
		cluster.Annotations[bootstrap.RegistrationAnnotation] == c.registration
}

// enrol returns the Cluster to create beside the others, or nil if an earlier request with the same key made it.
func (c agentRequest) enrol(others []clusterv1alpha1.Cluster) (*clusterv1alpha1.Cluster, error) {
	for _, other := range others {
		sameName, sameID := other.Name == c.cluster, other.Spec.ID == c.member.ID
		switch {
		case (sameName || sameID) && other.DeletionTimestamp != nil:
			return nil, reject("cluster %q is still being removed: try again when it is gone", other.Name)
		case sameID && c.owns(&other):
			return nil, nil
		case sameID:
			return nil, reject("this member (id %s) is already joined as %q", other.Spec.ID, other.Name)
		case sameName:
			return nil, reject("the name %q is already taken by another member", other.Name)
		}
	}
	return &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: c.cluster, Annotations: map[string]string{bootstrap.RegistrationAnnotation: c.registration}},
		Spec: clusterv1alpha1.ClusterSpec{
			ID: c.member.ID, SyncMode: clusterv1alpha1.Pull, Provider: c.member.Provider, Region: c.member.Region, Zones: c.member.Zones,
		},
	}, nil
}
