package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	agentHome harness.Namespace = "karmada-system"

	spareWorks = "/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-member4/works"
	csrPath    = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
)

// registerCommand is the command that `token create` prints, without the program's name.
type registerCommand []string

func createToken(flags ...string) registerCommand {
	GinkgoHelper()
	words := strings.Fields(karmadactl.Run(append([]string{"token", "create", "--print-register-command"}, flags...)...))
	Expect(words).To(HaveExactElements("karmadactl", "register", strings.TrimPrefix(hub.Config.Host, "https://"),
		"--token", MatchRegexp(`^\w{6}\.\w{16}$`), "--discovery-token-ca-cert-hash", HavePrefix("sha256:")))
	i := registerCommand(words[1:])
	DeferCleanup(func() error { return client.IgnoreNotFound(hub.Delete(ctx, i.secret())) })
	return i
}

func (i registerCommand) token() string { return i[3] }

func (i registerCommand) secret() *corev1.Secret {
	return harness.Namespace("kube-system").Secret("bootstrap-token-"+i.token()[:6], "")
}

func (i registerCommand) to(member *harness.Server, flags ...string) []string {
	return slices.Concat(i, []string{"--kubeconfig", member.Kubeconfig}, flags)
}

func agentDeployment() *appsv1.Deployment { return agentHome.Deployment("karmada-agent", 1) }

// registerSpare registers member4 until the spec ends, and returns the credentials of its agent.
func registerSpare(i registerCommand, flags ...string) *rest.Config {
	GinkgoHelper()
	Expect(karmadactl.Run(i.to(m4, flags...)...)).To(Equal("cluster/member4 registered\n"))
	DeferCleanup(func() {
		if now(copies(clusterOf(m4), hub)) == "x" {
			karmadactl.Run(joinArgs("unregister", m4.Name, m4)...)
		}
	})
	config, err := clientcmd.RESTConfigFromKubeConfig(now(on(m4, agentHome.Secret("karmada-kubeconfig", ""))).Data["karmada-kubeconfig"])
	Expect(err).NotTo(HaveOccurred())
	Eventually(harness.Fetch).WithArguments(ctx, config, spareWorks).Should(HaveField("Code", http.StatusOK))
	return config
}

// startSpareAgent does what member4's nodes do not: it runs the pod's arguments, with the pod's account.
func startSpareAgent() {
	GinkgoHelper()
	pod := now(on(m4, agentDeployment())).Spec.Template.Spec
	account := fmt.Sprintf("system:serviceaccount:%s:%s", agentHome, pod.ServiceAccountName)
	flotillaAgent.Using(spareAs(account)).Start(append(pod.Containers[0].Args, "--health-address=127.0.0.1:0")...)
}

// spareAs returns a kubeconfig for a user of member4.
func spareAs(user string) string {
	GinkgoHelper()
	kubeconfig, err := clientcmd.LoadFromFile(m4.Kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	for _, admin := range kubeconfig.AuthInfos {
		admin.Impersonate = user
	}
	path := harness.TempDir() + "/kubeconfig"
	Expect(clientcmd.WriteToFile(*kubeconfig, path)).To(Succeed())
	return path
}

// spareWithoutDeployments returns a kubeconfig with which a register of member4 fails halfway.
func spareWithoutDeployments() string {
	GinkgoHelper()
	const user = "no-deployments"
	createOn(m4,
		harness.ClusterRole(user, harness.Allow("", "*", "*"), harness.Allow(rbacv1.GroupName, "*", "*"), harness.Allow("apps", "deployments", "get")),
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: user},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: user},
		})
	path := spareAs(user)
	Eventually(kubectl.Using(path).Try).WithArguments("get", "namespace", "kube-system").Should(HaveField("Code", 0))
	return path
}

// registrationObjects observes what a registration of member4 makes, on the hub and on the member.
func registrationObjects() []string {
	onHub, onMember := metav1.ObjectMeta{Name: "system:karmada:member4:agent"}, metav1.ObjectMeta{Name: "karmada-agent:karmada-system"}
	return existing(map[*harness.Server][]client.Object{
		hub: {clusterOf(m4), &rbacv1.ClusterRole{ObjectMeta: onHub}, &rbacv1.ClusterRoleBinding{ObjectMeta: onHub},
			&rbacv1.RoleBinding{ObjectMeta: harness.Namespace("karmada-cluster").Meta(onHub.Name + "-lease")}},
		m4: {agentHome.Object(), agentDeployment(), &rbacv1.ClusterRole{ObjectMeta: onMember}, &rbacv1.ClusterRoleBinding{ObjectMeta: onMember}},
	})
}

// expectForbidden tries each of the verbs on each path, for real.
func expectForbidden(config *rest.Config, verbs string, paths ...string) {
	GinkgoHelper()
	httpClient, err := rest.HTTPClientFor(config)
	Expect(err).NotTo(HaveOccurred())
	for _, path := range paths {
		for verb := range strings.FieldsSeq(verbs) {
			method, url := verb, config.Host+path
			if verb == "WATCH" {
				method, url = http.MethodGet, url+"?watch=true&timeoutSeconds=1"
			}
			request, err := http.NewRequestWithContext(ctx, method, url, http.NoBody)
			Expect(err).NotTo(HaveOccurred())
			response, err := httpClient.Do(request)
			Expect(err).NotTo(HaveOccurred())
			Expect(response.Body.Close()).To(Succeed())
			Expect(response.StatusCode).To(Equal(http.StatusForbidden), "%s %s", verb, path)
		}
	}
}

func certificateRequest(name string, subject pkix.Name) *certificatesv1.CertificateSigningRequest {
	GinkgoHelper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Expect(err).NotTo(HaveOccurred())
	request, err := certutil.MakeCSR(key, &subject, nil, nil)
	Expect(err).NotTo(HaveOccurred())
	return &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: request, SignerName: certificatesv1.KubeAPIServerClientSignerName, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth},
		},
	}
}

const (
	everyVerb = "GET WATCH POST PUT PATCH DELETE"
	writes    = "POST PUT PATCH DELETE"
)

// forbiddenPaths are for neither a token nor member4's agent.
var forbiddenPaths = []string{
	"/apis/cluster.karmada.io/v1alpha1/clusters",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member1",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member1/status",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member1/agent",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member1/heartbeat",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member1/reports",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member1/inventory",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member1/proxy/api",
	"/apis/cluster.karmada.io/v1alpha1/clusters/member4/proxy/api",
	"/apis/work.karmada.io/v1alpha1/works",
	"/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-member1/works",
	"/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-member1/works/any",
	"/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-member1/works/any/status",
	"/apis/work.karmada.io/v1alpha2/resourcebindings",
	"/apis/work.karmada.io/v1alpha2/clusterresourcebindings",
	"/apis/flotilla.dev/v1alpha1/withdrawals",
	"/apis/policy.karmada.io/v1alpha1/namespaces/default/propagationpolicies",
	"/apis/policy.karmada.io/v1alpha1/clusterpropagationpolicies",
	"/apis/policy.karmada.io/v1alpha1/clusteroverridepolicies",
	"/apis/config.karmada.io/v1alpha1/resourceinterpretercustomizations",
	"/apis/coordination.k8s.io/v1/namespaces/karmada-cluster/leases",
	"/apis/coordination.k8s.io/v1/namespaces/karmada-cluster/leases/member1",
	"/apis/coordination.k8s.io/v1/namespaces/karmada-system/leases/member4",
	"/apis/apps/v1/namespaces/default/deployments",
	"/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
	"/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
	"/apis/rbac.authorization.k8s.io/v1/clusterroles/system:karmada:member4:agent",
	"/apis/rbac.authorization.k8s.io/v1/namespaces/karmada-es-member4/roles",
	"/api/v1/secrets",
	"/api/v1/namespaces",
	"/api/v1/namespaces/kube-system/secrets",
	"/api/v1/namespaces/karmada-cluster/secrets/member1",
	"/api/v1/namespaces/karmada-cluster/secrets/member4",
	"/api/v1/namespaces/karmada-es-member4/secrets",
	"/api/v1/namespaces/default/configmaps",
	"/api/v1/namespaces/default/events",
	csrPath + "/system:karmada:agent:member4/approval",
	csrPath + "/system:karmada:agent:member4/status",
	"/metrics",
}

// registrationSpecs are a part of "Joining and unjoining", whose last spec kills member4.
func registrationSpecs() {
	BeforeEach(func() { Eventually(registrationObjects, harness.Patience).Should(BeEmpty()) })

	It("makes, lists and deletes tokens", func() {
		token := createToken("--ttl=2h", "--description=for the east").token()
		Expect(karmadactl.Run("token", "list")).To(MatchRegexp(`(?m)^%s +[12]h +\S+Z +signing,authentication +for the east +%s$`, token, bootstrap.TokenGroup))
		Expect(karmadactl.Run("token", "delete", token)).To(Equal(fmt.Sprintf("bootstrap token %q deleted\n", token[:6])))
		Expect(karmadactl.Run("token", "list")).NotTo(ContainSubstring(token[:6]))
		Expect(karmadactl.Fail("token", "create", "--groups=system:masters")).To(ContainSubstring("invalid group"))
	})

	It("rejects a wrong hash, a bad token, a clash and a bad name, and leaves nothing behind", func() {
		good, expired := createToken(), createToken("--ttl=1ms")
		var before certificatesv1.CertificateSigningRequestList
		Expect(hub.List(ctx, &before)).To(Succeed())
		wrongHash := slices.Concat(good[:5], registerCommand{"sha256:" + strings.Repeat("0", 64)})
		for _, rejected := range []struct {
			args []string
			says string
		}{
			{wrongHash.to(m4), "does not match the given hash"},
			{wrongHash.to(m4, "--discovery-token-unsafe-skip-ca-verification"), "does not match the given hash"},
			{good[:4].to(m4), "the hash of the hub's CA is missing"},
			{good.to(m4, "--token", good.token()[:7]+strings.Repeat("x", 16)), "is not signed with token"},
			{expired.to(m4, "--timeout=5s"), "has expired"},
			{createToken("--groups=system:bootstrappers:other").to(m4), "cannot create resource"},
			{good.to(m4, "--cluster-name=member1"), `the name "member1" is already taken`},
			{good.to(m1, "--cluster-name=west"), `already joined as "member1"`},
			{good.to(hub, "--cluster-name=west"), "the member is the hub itself"},
			{good.to(m4, "--cluster-name=West"), "RFC 1123"},
			{good.to(m4, "--cluster-region=far north"), "spec.region"},
			{good.to(m4, "--karmada-agent-image= "), "not the name of an image"},
			{good.to(m4, "--kubeconfig", spareWithoutDeployments()), "the member refuses Deployment"},
		} {
			Expect(karmadactl.Fail(rejected.args...)).To(And(ContainSubstring(rejected.says), Not(ContainSubstring(good.token()))))
		}
		karmadactl.Run(good[:4].to(m4, "--discovery-token-unsafe-skip-ca-verification", "--dry-run")...)
		Eventually(registrationObjects).Should(BeEmpty())
		Expect(karmadactl.Run("get", "clusters", "-o=name")).NotTo(ContainSubstring("west"))
		var after certificatesv1.CertificateSigningRequestList
		Expect(hub.List(ctx, &after)).To(Succeed())
		Expect(after.Items).To(HaveLen(len(before.Items)))
	})

	It("delivers through the agent, which empties its member before it is removed", func() {
		i := createToken()
		registerSpare(i, "--cluster-provider=acme", "--cluster-region=north", "--cluster-zones=a,b")
		Expect(now(on(hub, clusterOf(m4))).Spec).To(And(
			HaveField("SyncMode", clusterv1alpha1.Pull), HaveField("ID", now(uids(harness.Namespace("kube-system").Object(), m4))),
			HaveField("Provider", "acme"), HaveField("Region", "north"), HaveField("Zones", ConsistOf("a", "b"))))
		Expect(now(on(m4, agentDeployment())).Spec.Template.Spec.Containers[0].Image).To(MatchRegexp(`^flotilla-agent:\w[\w.-]*$`))
		Eventually(registrationObjects).Should(HaveLen(8))
		Expect(karmadactl.Fail(i.to(m4)...)).To(ContainSubstring(`already joined as "member4"`))
		karmadactl.Run("token", "delete", i.token()[:6])

		startSpareAgent()
		awaitSchedulable(m4)
		web := ns.Deployment("web", 2)
		propagate(harness.PolicyFor(web).On(m4.Name))
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))

		Expect(karmadactl.Fail(joinArgs("unjoin", m4.Name, m4)...)).To(ContainSubstring("use unregister"))
		Expect(karmadactl.Fail(joinArgs("unregister", m1.Name, m1)...)).To(ContainSubstring("use unjoin"))
		Expect(karmadactl.Fail(joinArgs("unregister", m4.Name, m1)...)).To(ContainSubstring(`is not cluster "member4"`))
		karmadactl.Run(joinArgs("unregister", m4.Name, m4, "--dry-run")...)
		Expect(registrationObjects()).To(HaveLen(8))
		Expect(karmadactl.Run(joinArgs("unregister", m4.Name, m4)...)).To(HavePrefix("cluster/member4 unregistered\n"))
		Expect(now(copies(web, m4))).To(Equal("-"))
		Expect(now(on(m4, ns.Object())).Status.Phase).To(Equal(corev1.NamespaceActive))
		Eventually(registrationObjects).Should(BeEmpty())
	})

	It("rejects a token and an agent all else, and ends an agent's rights with its Cluster", func() {
		i := createToken()
		agent := registerSpare(i)
		token := rest.AnonymousClientConfig(agent)
		token.BearerToken = i.token()
		asAgent, asToken := hub.ClientFor(agent), hub.ClientFor(token)
		const own = "/apis/cluster.karmada.io/v1alpha1/clusters/member4"

		By("rejecting what is not theirs")
		expectForbidden(token, everyVerb, slices.Concat(forbiddenPaths, []string{own, spareWorks})...)
		expectForbidden(token, "GET WATCH PUT PATCH DELETE", csrPath)
		expectForbidden(agent, everyVerb, append(forbiddenPaths, csrPath+"/system:karmada:agent:member1/approval")...)
		expectForbidden(agent, "GET WATCH PUT PATCH DELETE", csrPath, csrPath+"/system:karmada:agent:member1")
		expectForbidden(agent, writes, own, spareWorks, spareWorks+"/any")

		By("keeping the Cluster's spec and metadata from a write of its status")
		before := now(on(hub, clusterOf(m4)))
		Expect(asAgent.Status().Patch(ctx, clusterOf(m4), client.RawPatch(types.MergePatchType, []byte(`{
			"metadata": {"labels": {"tier": "gold"}, "annotations": {"flotilla.dev/preserve-resources": "true"}, "finalizers": null},
			"spec": {"region": "south", "secretRef": {"namespace": "karmada-cluster", "name": "member1"}},
			"status": {"kubernetesVersion": "v1.0.0"}}`)))).To(Succeed())
		Expect(now(on(hub, clusterOf(m4)))).To(And(HaveField("Status.KubernetesVersion", "v1.0.0"), HaveField("Labels", BeEmpty()),
			HaveField("Annotations", before.Annotations), HaveField("Finalizers", before.Finalizers), HaveField("Spec.Region", ""), HaveField("Spec.SecretRef", BeNil())))

		By("signing nothing but the agent's own renewal")
		registration, renewal := before.Annotations[bootstrap.RegistrationAnnotation], bootstrap.UserName(m4.Name)
		self, node := bootstrap.Subject(m4.Name, registration), pkix.Name{CommonName: renewal, Organization: []string{"system:nodes"}}
		// Kubernetes rejects this one before the hub's own rule can.
		master := pkix.Name{CommonName: renewal, Organization: []string{"system:masters"}}
		Expect(asToken.Create(ctx, certificateRequest("any", master))).To(MatchError(ContainSubstring("system:masters group is not allowed")))
		Expect(asToken.Create(ctx, certificateRequest("any", node))).To(MatchError(ContainSubstring("the only organization")))
		Expect(asToken.Create(ctx, certificateRequest("any", self))).To(MatchError(ContainSubstring("must be the SHA-256 of the request's public key")))
		Expect(asToken.Create(ctx, certificateRequest(renewal, self))).To(MatchError(ContainSubstring("kept for the renewals")))
		Expect(asAgent.Create(ctx, certificateRequest(renewal, node))).To(MatchError(ContainSubstring("the only organization")))
		Expect(asAgent.Create(ctx, certificateRequest(renewal, bootstrap.Subject(m1.Name, "")))).To(MatchError(ContainSubstring("only renew its own")))
		Expect(asAgent.Create(ctx, certificateRequest(renewal, bootstrap.Subject(m4.Name, "next")))).To(MatchError(ContainSubstring("current registration")))
		request := certificateRequest(renewal, self)
		Expect(asAgent.Create(ctx, request)).To(Succeed())
		Eventually(on(hub, request)).Should(HaveField("Status.Certificate", Not(BeEmpty())))
		Expect(asAgent.Delete(ctx, request)).To(Succeed())

		By("keeping the registration through a replace")
		edit(hub, clusterOf(m4), func(c *clusterv1alpha1.Cluster) { c.Annotations = nil })
		Expect(now(on(hub, clusterOf(m4))).Annotations).To(Equal(before.Annotations))

		By("ending the watches and the rights of the old certificate, also once the name is in use again")
		watching, err := asAgent.Watch(ctx, &workv1alpha1.WorkList{}, client.InNamespace("karmada-es-member4"))
		Expect(err).NotTo(HaveOccurred())
		defer watching.Stop()
		Expect(karmadactl.Run("unregister", m4.Name)).To(ContainSubstring("Left behind on member4: the agent"))
		Eventually(func() bool {
			for {
				select {
				case _, open := <-watching.ResultChan():
					if !open {
						return true
					}
				default:
					return false
				}
			}
		}).Should(BeTrue(), "the watch stays open")
		registerSpare(i)
		Expect(harness.Fetch(ctx, agent, spareWorks)).To(And(HaveField("Code", http.StatusForbidden), HaveField("Body", ContainSubstring("has ended"))))
		expectForbidden(agent, everyVerb, own, own+"/status", own+"/agent", spareWorks, csrPath)
	})
}
