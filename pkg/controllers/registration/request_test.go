package registration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"net/url"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

func expectRejection(t *testing.T, err error, want string) {
	t.Helper()
	var why rejection
	if want == "" && err != nil || want != "" && (!errors.As(err, &why) || !strings.Contains(why.Error(), want)) {
		t.Errorf("got %v, want the refusal %q", err, want)
	}
}

func TestOnlyAnAgentsClientCertificateIsAccepted(t *testing.T) {
	type (
		csr     = certificatesv1.CertificateSigningRequest
		request = x509.CertificateRequest
	)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	registration, err := bootstrap.RegistrationOf(key.Public())
	if err != nil {
		t.Fatal(err)
	}
	from := func(cluster, name string) func(*csr, *request) {
		return func(c *csr, _ *request) { c.Spec.Username, c.Name = bootstrap.UserName(cluster), name }
	}
	uid := pkix.AttributeTypeAndValue{Type: []int{1, 3, 6, 1, 4, 1, 57683, 2}, Value: "0"}
	for name, test := range map[string]struct {
		change func(*csr, *request)
		want   string
	}{
		"an enrolment":        {func(*csr, *request) {}, ""},
		"a renewal":           {from("east", bootstrap.UserName("east")), ""},
		"a second request":    {from("east", "more"), "only renew its own"},
		"another's renewal":   {from("west", bootstrap.UserName("west")), "only renew its own"},
		"no PEM":              {func(c *csr, _ *request) { c.Spec.Request = []byte("x") }, "not PEM"},
		"a kubelet's signer":  {func(c *csr, _ *request) { c.Spec.SignerName = certificatesv1.KubeletServingSignerName }, "signer"},
		"a user":              {func(_ *csr, r *request) { r.Subject.CommonName = "admin" }, "common name"},
		"no cluster":          {func(_ *csr, r *request) { r.Subject.CommonName = bootstrap.UserName("") }, "common name"},
		"no group":            {func(_ *csr, r *request) { r.Subject.Organization = nil }, "organization"},
		"a further group":     {func(_ *csr, r *request) { r.Subject.Organization = append(r.Subject.Organization, "system:masters") }, "organization"},
		"a UID":               {func(_ *csr, r *request) { r.Subject.ExtraNames = []pkix.AttributeTypeAndValue{uid} }, "subject may have only"},
		"two units":           {func(_ *csr, r *request) { r.Subject.OrganizationalUnit = []string{registration, "x"} }, "subject may have only"},
		"a DNS name":          {func(_ *csr, r *request) { r.DNSNames = []string{"hub"} }, "alternative names"},
		"an address":          {func(_ *csr, r *request) { r.IPAddresses = []net.IP{net.IPv6loopback} }, "alternative names"},
		"a mailbox":           {func(_ *csr, r *request) { r.EmailAddresses = []string{"a@example.com"} }, "alternative names"},
		"a URI":               {func(_ *csr, r *request) { r.URIs = []*url.URL{{Scheme: "spiffe", Host: "hub"}} }, "alternative names"},
		"a server's usage":    {func(c *csr, _ *request) { c.Spec.Usages = append(c.Spec.Usages, certificatesv1.UsageServerAuth) }, "client authentication"},
		"no usage":            {func(c *csr, _ *request) { c.Spec.Usages = nil }, "client authentication"},
		"another's unit":      {func(_ *csr, r *request) { r.Subject.OrganizationalUnit = []string{"theirs"} }, "SHA-256"},
		"no unit":             {func(_ *csr, r *request) { r.Subject.OrganizationalUnit = nil }, "SHA-256"},
		"no member":           {func(c *csr, _ *request) { c.Annotations = nil }, "member's id"},
		"a member with no id": {func(c *csr, _ *request) { c.Annotations[bootstrap.MemberAnnotation] = "{}" }, "member's id"},
	} {
		t.Run(name, func(t *testing.T) {
			c := &csr{
				ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{bootstrap.MemberAnnotation: `{"id": "1"}`}},
				Spec: certificatesv1.CertificateSigningRequestSpec{
					Username: "system:bootstrap:abcdef", SignerName: certificatesv1.KubeAPIServerClientSignerName,
					Usages: []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth},
				},
			}
			template := &request{Subject: bootstrap.Subject("east", registration)}
			test.change(c, template)
			if c.Spec.Request == nil {
				if c.Spec.Request, err = certutil.MakeCSRFromTemplate(key, template); err != nil {
					t.Fatal(err)
				}
			}
			_, err := parseRequest(c)
			expectRejection(t, err, test.want)
		})
	}
}

func TestANameAndAMemberAreRegisteredOnce(t *testing.T) {
	type cluster = clusterv1alpha1.Cluster
	c := agentRequest{cluster: "east", registration: "r", member: &bootstrap.Member{ID: "1"}}
	made, err := c.enrol(nil)
	if err != nil || !c.owns(made) {
		t.Fatalf("got %v, %v in an empty fleet", made, err)
	}
	for name, test := range map[string]struct {
		change  func(*cluster)
		creates bool
		want    string
	}{
		"an unrelated cluster":   {func(o *cluster) { o.Name, o.Spec.ID = "west", "2" }, true, ""},
		"the same key again":     {func(*cluster) {}, false, ""},
		"another key":            {func(o *cluster) { o.Annotations[bootstrap.RegistrationAnnotation] = "s" }, false, `already joined as "east"`},
		"a push cluster":         {func(o *cluster) { o.Spec.SyncMode = clusterv1alpha1.Push }, false, `already joined as "east"`},
		"another name":           {func(o *cluster) { o.Name = "west" }, false, `already joined as "west"`},
		"another member":         {func(o *cluster) { o.Spec.ID = "2" }, false, "already taken"},
		"a cluster that's going": {func(o *cluster) { o.DeletionTimestamp = &metav1.Time{} }, false, "still being removed"},
	} {
		t.Run(name, func(t *testing.T) {
			other := made.DeepCopy()
			test.change(other)
			created, err := c.enrol([]cluster{*other})
			expectRejection(t, err, test.want)
			if (created != nil) != test.creates {
				t.Errorf("got the Cluster %v", created)
			}
		})
	}
}
