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

// refusal is a decision against a request, as opposed to a failure to reach one.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// claim is what a well-formed request asks for.
type claim struct {
	cluster, registration string
	// member is nil in a renewal.
	member *bootstrap.Member
}

// ours tells the requests that this package decides from those that are left to an administrator.
func ours(csr *certificatesv1.CertificateSigningRequest) bool {
	_, fromAgent := bootstrap.ClusterOf(csr.Spec.Username)
	_, enrols := csr.Annotations[bootstrap.MemberAnnotation]
	return fromAgent || enrols || slices.Contains(csr.Spec.Groups, bootstrap.TokenGroup)
}

// claimOf refuses a request for anything but an agent's client certificate.
func claimOf(csr *certificatesv1.CertificateSigningRequest) (claim, error) {
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil {
		return claim{}, refuse("the request is not PEM")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil || request.CheckSignature() != nil {
		return claim{}, refuse("the request is malformed, or not signed by its key")
	}
	cluster, isAgent := bootstrap.ClusterOf(request.Subject.CommonName)
	c := claim{cluster: cluster, registration: bootstrap.RegistrationIn(request.Subject)}
	otherUsage := func(usage certificatesv1.KeyUsage) bool {
		return usage != certificatesv1.UsageClientAuth && usage != certificatesv1.UsageDigitalSignature && usage != certificatesv1.UsageKeyEncipherment
	}
	switch {
	case csr.Spec.SignerName != certificatesv1.KubeAPIServerClientSignerName:
		return claim{}, refuse("the signer must be %s", certificatesv1.KubeAPIServerClientSignerName)
	case !isAgent || cluster == "":
		return claim{}, refuse("the common name must be %s", bootstrap.UserName("NAME"))
	case !slices.Equal(request.Subject.Organization, []string{bootstrap.AgentGroup}):
		return claim{}, refuse("the only organization must be %s", bootstrap.AgentGroup)
	case request.Subject.String() != bootstrap.Subject(c.cluster, c.registration).String():
		return claim{}, refuse("the subject may have only a common name, an organization and an organizational unit")
	case len(request.DNSNames)+len(request.IPAddresses)+len(request.EmailAddresses)+len(request.URIs) > 0:
		return claim{}, refuse("an agent's certificate has no alternative names")
	case !slices.Contains(csr.Spec.Usages, certificatesv1.UsageClientAuth) || slices.ContainsFunc(csr.Spec.Usages, otherUsage):
		return claim{}, refuse("an agent's certificate is for client authentication only")
	}

	if requester, renews := bootstrap.ClusterOf(csr.Spec.Username); renews {
		if requester != c.cluster || csr.Name != csr.Spec.Username {
			return claim{}, refuse("an agent may only renew its own certificate, in a request named %s", csr.Spec.Username)
		}
		return c, nil
	}
	if own, err := bootstrap.RegistrationOf(request.PublicKey); err != nil || c.registration != own {
		return claim{}, refuse("the organizational unit must be the SHA-256 of the request's public key")
	}
	c.member = &bootstrap.Member{}
	if err := json.Unmarshal([]byte(csr.Annotations[bootstrap.MemberAnnotation]), c.member); err != nil || c.member.ID == "" || len(c.member.ID) > maxIDLength {
		return claim{}, refuse("the annotation %s must be JSON with the member's id", bootstrap.MemberAnnotation)
	}
	return c, nil
}

// heldBy reports whether a Cluster is that of the claim's registration.
func (c claim) heldBy(cluster *clusterv1alpha1.Cluster) bool {
	return cluster.Name == c.cluster && cluster.Spec.SyncMode == clusterv1alpha1.Pull &&
		cluster.Annotations[bootstrap.RegistrationAnnotation] == c.registration
}

// enrol returns the Cluster to create beside the others, or nil if an earlier request with the same key made it.
func (c claim) enrol(others []clusterv1alpha1.Cluster) (*clusterv1alpha1.Cluster, error) {
	for _, other := range others {
		sameName, sameID := other.Name == c.cluster, other.Spec.ID == c.member.ID
		switch {
		case (sameName || sameID) && other.DeletionTimestamp != nil:
			return nil, refuse("cluster %q is still being removed: try again when it is gone", other.Name)
		case sameID && c.heldBy(&other):
			return nil, nil
		case sameID:
			return nil, refuse("this member (id %s) is already joined as %q", other.Spec.ID, other.Name)
		case sameName:
			return nil, refuse("the name %q is already taken by another member", other.Name)
		}
	}
	return &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: c.cluster, Annotations: map[string]string{bootstrap.RegistrationAnnotation: c.registration}},
		Spec: clusterv1alpha1.ClusterSpec{
			ID: c.member.ID, SyncMode: clusterv1alpha1.Pull, Provider: c.member.Provider, Region: c.member.Region, Zones: c.member.Zones,
		},
	}, nil
}
