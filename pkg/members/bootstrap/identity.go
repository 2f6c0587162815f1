package bootstrap

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"strings"
)

const (
	// AgentGroup is the group of every agent, and the only organization in its certificate.
	AgentGroup = "system:karmada:agents"
	// TokenGroup is the group of the bootstrap tokens that may enrol members.
	TokenGroup = "system:bootstrappers:karmada:default-cluster-token"

	// RegistrationAnnotation ties a Cluster to the certificates of one agent, which have its value as their
	// organizational unit. Certificates cannot be revoked, and a name may pass to another member.
	RegistrationAnnotation = "flotilla.dev/registration"
	// MemberAnnotation holds a Member, as JSON, on the CertificateSigningRequest that enrols it.
	MemberAnnotation = "flotilla.dev/member"

	userPrefix = "system:karmada:agent:"
)

// Member is all that a member may say of itself in its Cluster's spec.
type Member struct {
	ID       string   `json:"id"`
	Provider string   `json:"provider,omitempty"`
	Region   string   `json:"region,omitempty"`
	Zones    []string `json:"zones,omitempty"`
}

// UserName returns the user of a cluster's agent. It is also the name of the one CertificateSigningRequest that
// the agent may have, so that RBAC can keep it from all others.
func UserName(cluster string) string { return userPrefix + cluster }

// ClusterOf returns the cluster whose agent a user is.
func ClusterOf(user string) (cluster string, isAgent bool) {
	return strings.CutPrefix(user, userPrefix)
}

// Subject returns the subject of an agent's certificates.
func Subject(cluster, registration string) pkix.Name {
	subject := pkix.Name{CommonName: UserName(cluster), Organization: []string{AgentGroup}}
	if registration != "" {
		subject.OrganizationalUnit = []string{registration}
	}
	return subject
}

// RegistrationIn returns the registration that a certificate or a request names.
func RegistrationIn(subject pkix.Name) string { return strings.Join(subject.OrganizationalUnit, ",") }

// RegistrationOf derives a registration from its first key. Whoever holds that key can therefore repeat an
// enrolment that was cut short, and nobody else can.
func RegistrationOf(key crypto.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:]), nil
}
