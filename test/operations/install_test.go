package operations

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func chartPath(name string) string { return harness.Path("charts", name) }

// realHelm is the one that `make test` installs.
func realHelm() harness.Command { return programs.Program("../tools/helm") }

var _ = Describe("The charts, installed in a cluster", Ordered, ContinueOnFailure, func() {
	var (
		cluster *harness.Server
		helm    harness.Command
	)
	BeforeAll(func() {
		cluster = harness.StartLoneMember(programs, 1).Server
		cluster.AwaitReady(ctx)
		helm = realHelm().Using(cluster.Kubeconfig)
		for _, name := range []harness.Namespace{"single", "agent", "replicated", "training"} {
			namespace := name.Object()
			namespace.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
			Expect(cluster.Create(ctx, namespace)).To(Succeed())
		}
	})
	key := func(namespace, name string) client.ObjectKey {
		return client.ObjectKey{Namespace: namespace, Name: name}
	}
	secretData := func(namespace, name string) map[string][]byte {
		GinkgoHelper()
		var secret corev1.Secret
		Expect(cluster.Get(ctx, key(namespace, name), &secret)).To(Succeed())
		return secret.Data
	}
	// connect runs the command that the chart's notes give.
	connect := func(pod *localPod, notes string) *harness.Server {
		GinkgoHelper()
		command := regexp.MustCompile(`exec deployment/flotilla -- (\S+) (\S+) --data-dir=(\S+)`).FindStringSubmatch(notes)
		Expect(command).NotTo(BeNil(), notes)
		kubeconfig := filepath.Join(pod.root, "hub.kubeconfig")
		Expect(os.WriteFile(kubeconfig, []byte(programs.Program(command[1]).Run(command[2], "--data-dir="+pod.path(command[3]))), 0o600)).To(Succeed())
		return harness.Connect(kubeconfig, harness.HubContext)
	}

	It("run a single hub, and an agent that enrols itself and keeps its credentials", func() {
		issuer := "https://127.0.0.1:" + harness.FreePort()
		notes := helm.Reading(`
tlsSANs: [hub.example.com]
extraArgs: [--cluster-status-update-frequency=1s]
authentication:
  jwt:
  - issuer: {url: "`+issuer+`", audiences: [flotilla]}
    claimMappings: {username: {claim: sub, prefix: "oidc:"}}
audit:
  logPath: /var/log/flotilla/audit.log
  policy:
    rules: [{level: Metadata, users: ["system:admin"]}]
extraVolumes: [{name: audit, emptyDir: {}}]
extraVolumeMounts: [{name: audit, mountPath: /var/log/flotilla}]
`).Run("install", "flotilla", chartPath("flotilla"), "-n", "single", "-f", "-")
		pod := admittedPods(cluster, "single", 1)[0]
		Expect(pod.Spec.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "GOMEMLIMIT", Value: "3276MiB"}))
		var service corev1.Service
		Expect(cluster.Get(ctx, key("single", "flotilla"), &service)).To(Succeed())
		Expect(labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))).To(BeTrue())
		Expect(service.Spec.Ports[0].TargetPort.String()).To(Equal(pod.Spec.Containers[0].Ports[0].Name))

		single := runLocally(cluster, pod)
		single.awaitProbes()
		hub := connect(single, notes)
		for _, name := range []string{"hub.example.com", "flotilla.single.svc", "flotilla.single.svc.cluster.local"} {
			config := rest.CopyConfig(hub.Config)
			config.ServerName = name
			Expect(harness.Fetch(ctx, config, "/apis/cluster.karmada.io")).To(HaveField("Code", http.StatusOK))
		}
		Eventually(os.ReadFile).WithArguments(single.path("/var/log/flotilla/audit.log")).Should(ContainSubstring("/apis/cluster.karmada.io"))
		Expect(os.ReadFile(single.path("/var/lib/flotilla/data/pki/authentication.yaml"))).To(ContainSubstring(issuer))
		Expect(os.Stat(single.path("/var/lib/flotilla/data"))).To(HaveField("Mode()", os.ModeDir|0o700))

		By("enrolling an agent")
		karmadactl := programs.Program("karmadactl").Using(hub.Kubeconfig)
		invitation := strings.Fields(karmadactl.Run("token", "create", "--print-register-command"))
		token, hash := invitation[4], invitation[6]
		release := []string{"agent", chartPath("flotilla-agent"), "-n", "agent", "--set=cluster.name=east,cluster.region=eu,hub.address=" + single.address + ",hub.caCertHash=" + hash}
		helm.Run(slices.Concat([]string{"install", "--set=hub.token=" + token}, release)...)
		agent := runLocally(cluster, admittedPods(cluster, "agent", 1)[0])
		agent.awaitProbes()

		shop := harness.Namespace("shop")
		Expect(hub.Create(ctx, shop.Object())).To(Succeed())
		propagate := func(name string) {
			GinkgoHelper()
			template := shop.ConfigMap(name, "value")
			Expect(hub.Create(ctx, harness.PolicyFor(template).Named(name).On("east").Object())).To(Succeed())
			Expect(hub.Create(ctx, template)).To(Succeed())
			Eventually(cluster.Get).WithArguments(ctx, key("shop", name), &corev1.ConfigMap{}).Should(Succeed(), agent.Log)
		}
		propagate("first")
		Expect(karmadactl.Run("get", "cluster", "east", "-o=jsonpath={.spec.syncMode} {.spec.region}")).To(Equal("Pull eu"))

		By("upgrading it with no token, and rolling it back")
		credentials := string(secretData("agent", bootstrap.SecretName)[bootstrap.KubeconfigKey])
		Expect(credentials).NotTo(BeEmpty())
		karmadactl.Run("token", "delete", token)
		for _, change := range [][]string{append([]string{"upgrade"}, release...), {"rollback", "agent", "1", "-n", "agent"}} {
			helm.Run(change...)
			data := secretData("agent", bootstrap.SecretName)
			Expect(string(data[bootstrap.KubeconfigKey]) == credentials).To(BeTrue(), "the credentials after %s", change[0])
			Expect(len(data[bootstrap.TokenKey]) > 0).To(Equal(change[0] == "rollback"), "whether there is a token after %s", change[0])
		}
		Expect(agent.Stop()).To(BeZero())
		agent.Start()
		propagate("second")

		By("keeping the hub's volume")
		Expect(helm.Fail("upgrade", "flotilla", chartPath("flotilla"), "-n", "single", "--set=etcd.servers={https://etcd:2379},etcd.existingSecret=etcd")).
			To(ContainSubstring("would start another hub"))
		helm.Run("uninstall", "flotilla", "-n", "single")
		var claim corev1.PersistentVolumeClaim
		Expect(cluster.Get(ctx, key("single", "flotilla-data"), &claim)).To(Succeed())
		Expect(claim.DeletionTimestamp).To(BeNil())
	})

	It("run replicas on an external etcd, with keys that are made once", func() {
		etcd := harness.StartEtcd(programs, 1)
		flags, etcdSecret := etcd.HubFlags(), &corev1.Secret{ObjectMeta: harness.Namespace("replicated").Meta("etcd"), Data: map[string][]byte{}}
		for name, flag := range map[string]string{"ca.crt": "--etcd-cafile", "tls.crt": "--etcd-certfile", "tls.key": "--etcd-keyfile"} {
			var err error
			etcdSecret.Data[name], err = os.ReadFile(flags[slices.Index(flags, flag)+1])
			Expect(err).NotTo(HaveOccurred())
		}
		Expect(cluster.Create(ctx, etcdSecret)).To(Succeed())
		release := []string{"flotilla", chartPath("flotilla"), "-n", "replicated", "--set=replicas=2,etcd.existingSecret=etcd,etcd.servers={" + etcd.URLs[0] + "}"}
		run := func(verb ...string) string { return helm.Run(append(verb, release...)...) }
		notes := run("install")

		pods := admittedPods(cluster, "replicated", 2)
		replicas := []*localPod{runLocally(cluster, pods[0]), runLocally(cluster, pods[1])}
		var hubs []*harness.Server
		for _, replica := range replicas {
			replica.awaitProbes()
			hubs = append(hubs, connect(replica, notes))
		}
		shared := harness.Namespace("default").Secret("shared", "value")
		Expect(hubs[0].Create(ctx, shared)).To(Succeed())
		// One replica's credentials work on both, and the follower reaches the leader at its advertised address.
		for _, hub := range hubs {
			config := rest.CopyConfig(hubs[0].Config)
			config.Host = hub.Config.Host
			for _, path := range []string{"/api/v1/namespaces/default/secrets/shared", "/apis/work.karmada.io/v1alpha1/works"} {
				Eventually(harness.Fetch).WithArguments(ctx, config, path).Should(HaveField("Code", http.StatusOK))
			}
		}
		for _, replica := range replicas {
			replica.Kill()
		}
		Eventually(func() (policyv1.PodDisruptionBudgetStatus, error) {
			var budget policyv1.PodDisruptionBudget
			err := cluster.Get(ctx, key("replicated", "flotilla"), &budget)
			return budget.Status, err
		}).Should(And(HaveField("ExpectedPods", BeEquivalentTo(2)), HaveField("DisruptionsAllowed", BeEquivalentTo(1))))

		keys := secretData("replicated", "flotilla-pki")
		run("upgrade")
		Expect(helm.Fail("upgrade", "flotilla", chartPath("flotilla"), "-n", "replicated", "--reset-values")).To(ContainSubstring("it would start empty"))
		blind := run("template", "--show-only=templates/pki.yaml")
		Expect(programs.Program("kubectl").Using(cluster.Kubeconfig).Reading(blind).Fail("replace", "-f", "-")).To(ContainSubstring("immutable"))
		helm.Run("uninstall", "flotilla", "-n", "replicated")
		run("install")
		Expect(secretData("replicated", "flotilla-pki")).To(Equal(keys))
	})

	It("run the training controller alone, with its least role", func() {
		helm.Run("install", "flotilla-agent", chartPath("flotilla-agent"), "-n", "training", "--set=trainingController=true")
		example, err := os.ReadFile(harness.Example("training/agent-rbac.yaml"))
		Expect(err).NotTo(HaveOccurred())
		var least, installed rbacv1.ClusterRole
		Expect(yaml.UnmarshalStrict([]byte(strings.Split(string(example), "\n---\n")[1]), &least)).To(Succeed())
		Expect(cluster.Get(ctx, key("", "flotilla-agent:training"), &installed)).To(Succeed())
		Expect(installed.Rules).To(Equal(least.Rules))

		agent := runLocally(cluster, admittedPods(cluster, "training", 1)[0])
		agent.awaitProbes()
		Eventually(cluster.Get).WithArguments(ctx, key("", "tfjobs.kubeflow.org"), &apiextensionsv1.CustomResourceDefinition{}).Should(Succeed(), agent.Log)
		Eventually(cluster.Get).WithArguments(ctx, key("kube-system", "flotilla-training-controller"), &coordinationv1.Lease{}).Should(Succeed(), agent.Log)
	})
})

var _ = Describe("The charts", func() {
	const external = "etcd.servers={https://etcd:2379},etcd.existingSecret=etcd"
	invited := "cluster.name=east,hub.address=hub:5443,hub.caCertHash=sha256:" + strings.Repeat("0", 64)

	DescribeTable("reject", func(chart, values, reason string) {
		Expect(realHelm().Fail("template", chartPath(chart), "--set="+values)).To(And(ContainSubstring(reason), Not(ContainSubstring("mistyped"))))
	},
		Entry("several replicas with no etcd", "flotilla", "replicas=2", "/etcd/servers"),
		Entry("an unknown value", "flotilla", "replicaCount=2", "replicaCount"),
		Entry("etcd without TLS", "flotilla", "etcd.servers={http://etcd:2379},etcd.existingSecret=etcd", "/etcd/servers/0"),
		Entry("etcd without its Secret", "flotilla", "etcd.servers={https://etcd:2379}", "needs etcd.existingSecret"),
		Entry("a flag that the chart decides", "flotilla", external+",extraArgs={--leader-elect=false}", "cannot have --leader-elect,"),
		Entry("shutting out the probes", "flotilla", "authentication.anonymous.enabled=false", "the kubelet probes"),
		Entry("an agent with nothing to do", "flotilla-agent", "replicas=1", "nothing to do"),
		Entry("an agent with no token", "flotilla-agent", invited, "hub.token is needed"),
		Entry("a bad token, without printing it", "flotilla-agent", invited+",hub.token=mistyped", "hub.token must have the form"),
	)

	It("make no Secret where they are given one", func() {
		Expect(realHelm().Run("template", chartPath("flotilla"), "--set="+external+",pki.existingSecret=keys")).
			To(And(ContainSubstring(`secretName: "keys"`), Not(ContainSubstring("kind: Secret"))))
		Expect(realHelm().Run("template", chartPath("flotilla-agent"), "-n", "agent", "--set=cluster.name=east,hub.existingSecret=invitation")).
			To(And(ContainSubstring("--hub-secret=agent/invitation"), Not(ContainSubstring("kind: Secret"))))
	})
})
