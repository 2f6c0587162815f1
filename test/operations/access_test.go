package operations

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// oidcIssuer is an OpenID provider on loopback.
type oidcIssuer struct {
	*httptest.Server
	key *rsa.PrivateKey
}

func startOIDCIssuer() *oidcIssuer {
	GinkgoHelper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Expect(err).NotTo(HaveOccurred())
	mux := http.NewServeMux()
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": %q}`, "https://"+r.Host, "https://"+r.Host+"/keys")
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	})
	issuer := &oidcIssuer{Server: httptest.NewTLSServer(mux), key: key}
	DeferCleanup(issuer.Close)
	return issuer
}

func (i *oidcIssuer) token(subject, audience string) string {
	GinkgoHelper()
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"iss": %q, "sub": %q, "aud": %q, "groups": ["viewers"], "exp": %d}`, i.URL, subject, audience, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, i.key, crypto.SHA256, sum[:])
	Expect(err).NotTo(HaveOccurred())
	return signed + "." + encode(signature)
}

// configure replaces a file with an AuthenticationConfiguration that accepts the issuer's tokens for one audience.
func (i *oidcIssuer) configure(path, audience string) {
	GinkgoHelper()
	ca, err := certutil.EncodeCertificates(i.Certificate())
	Expect(err).NotTo(HaveOccurred())
	content, err := json.Marshal(apiserverv1.AuthenticationConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiserverv1.SchemeGroupVersion.String(), Kind: "AuthenticationConfiguration"},
		JWT: []apiserverv1.JWTAuthenticator{{
			Issuer: apiserverv1.Issuer{URL: i.URL, CertificateAuthority: string(ca), Audiences: []string{audience}},
			ClaimMappings: apiserverv1.ClaimMappings{
				Username: apiserverv1.PrefixedClaimOrExpression{Claim: "sub", Prefix: new("oidc:")},
				Groups:   apiserverv1.PrefixedClaimOrExpression{Claim: "groups", Prefix: new("oidc:")},
			},
		}},
	})
	Expect(err).NotTo(HaveOccurred())
	replaceFile(path, content)
}

// replaceFile is atomic, so that a hub which watches the file never reads half of it.
func replaceFile(path string, content []byte) {
	GinkgoHelper()
	Expect(os.WriteFile(path+".new", content, 0o600)).To(Succeed())
	Expect(os.Rename(path+".new", path)).To(Succeed())
}

var _ = Describe("A hub with its own authentication, audit log and API server flags", Ordered, ContinueOnFailure, func() {
	const (
		policiesPath = "/apis/policy.karmada.io/v1alpha1/propagationpolicies"
		auditPolicy  = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
			"rules": [{"level": "None", "users": ["system:apiserver"]}, {"level": "Metadata"}]}`
	)
	var (
		hub                      *harness.Hub
		issuer                   *oidcIssuer
		authentication, auditLog string
	)
	status := func(token, path string) (int, error) {
		config := rest.AnonymousClientConfig(hub.Config)
		config.BearerToken = token
		response, err := harness.Fetch(ctx, config, path)
		return response.Code, err
	}

	BeforeAll(func() {
		dir := harness.TempDir()
		policy := filepath.Join(dir, "policy.json")
		authentication, auditLog = filepath.Join(dir, "authentication.json"), filepath.Join(dir, "logs", "audit.log")
		Expect(os.WriteFile(policy, []byte(auditPolicy), 0o600)).To(Succeed())
		issuer = startOIDCIssuer()
		issuer.configure(authentication, "flotilla")
		hub = harness.StartHub(ctx, programs, "--authentication-config", authentication, "--audit-policy-file", policy, "--audit-log-path", auditLog,
			"--kube-apiserver-arg", "default-not-ready-toleration-seconds=42", "--kube-apiserver-arg", "disable-admission-plugins=LimitRanger,Priority",
			"--kube-apiserver-arg", "feature-gates=ComponentStatusz=false")
		kubectl := programs.Program("kubectl").Using(hub.Kubeconfig)
		kubectl.Run("create", "clusterrole", "policies", "--verb=list", "--resource=propagationpolicies")
		kubectl.Run("create", "clusterrolebinding", "policies", "--clusterrole=policies", "--group=oidc:viewers", "--group=system:unauthenticated")
	})

	It("lets in the users of an OIDC issuer, and records what they do", func() {
		token := issuer.token("ada", "flotilla")
		Eventually(status).WithArguments(token, policiesPath).Should(Equal(http.StatusOK))
		Expect(status(token, "/api/v1/secrets")).To(Equal(http.StatusForbidden))
		Expect(status(issuer.token("ada", "another"), policiesPath)).To(Equal(http.StatusUnauthorized))

		Eventually(func(g Gomega) (events []auditv1.Event) {
			content, err := os.ReadFile(auditLog)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(string(content)).NotTo(ContainSubstring(token))
			for line := range strings.Lines(string(content)) {
				var event auditv1.Event
				g.Expect(json.Unmarshal([]byte(line), &event)).To(Succeed())
				if event.User.Username == "oidc:ada" {
					events = append(events, event)
				}
			}
			return events
		}).Should(ContainElements(
			And(HaveField("RequestURI", policiesPath), HaveField("ResponseStatus.Code", BeEquivalentTo(http.StatusOK))),
			And(HaveField("RequestURI", "/api/v1/secrets"), HaveField("ResponseStatus.Code", BeEquivalentTo(http.StatusForbidden))),
		))
	})

	It("still keeps anonymous requests to a few paths", func() {
		Expect(status("", "/readyz")).To(Equal(http.StatusOK))
		Expect(status("", policiesPath)).To(Equal(http.StatusUnauthorized))
	})

	It("follows changes to the authentication configuration, and outlasts a bad one", func() {
		issuer.configure(authentication, "fleet")
		Eventually(status).WithArguments(issuer.token("bob", "fleet"), policiesPath).Should(Equal(http.StatusOK))
		Expect(status(issuer.token("bob", "flotilla"), policiesPath)).To(Equal(http.StatusUnauthorized))

		replaceFile(authentication, []byte("jwt: 1"))
		Eventually(hub.Log).Should(ContainSubstring("Cannot reload the authentication configuration"))
		Expect(status(issuer.token("cy", "fleet"), policiesPath)).To(Equal(http.StatusOK))
	})

	It("obeys passed flags, and keeps the hub's own entries in a list", func() {
		// Priority would reject the class, and ServiceAccount the account.
		pod := harness.Namespace(metav1.NamespaceDefault).Pod("pod")
		pod.Spec.PriorityClassName, pod.Spec.ServiceAccountName = "missing", "missing"
		Expect(hub.Create(ctx, pod)).To(Succeed())
		Expect(pod.Spec.Tolerations).To(ContainElement(And(HaveField("Key", corev1.TaintNodeNotReady), HaveField("TolerationSeconds", HaveValue(BeEquivalentTo(42))))))
		Expect(harness.Fetch(ctx, hub.Config, "/statusz")).To(HaveField("Code", http.StatusNotFound))
	})

	It("rejects a flag that kube-apiserver lacks before it makes a data folder", func() {
		dir := filepath.Join(harness.TempDir(), "hub")
		Expect(programs.Program("flotilla").Fail("serve", "--data-dir", dir, "--secure-port=0", "--kube-apiserver-arg", "colour=red")).
			To(Equal("error: --kube-apiserver-arg: kube-apiserver has no flag \"colour\"\n"))
		Expect(dir).NotTo(BeAnExistingFile())
	})
})
