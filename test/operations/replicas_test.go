package operations

import (
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientv3 "go.etcd.io/etcd/client/v3"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
	election "github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Two hubs on three etcd members", Ordered, func() {
	const (
		ns        = harness.Namespace("replicated")
		execution = "karmada-es-member1"
		worksPath = "/apis/work.karmada.io/v1alpha1/works"
	)
	var (
		etcd                     *harness.Etcd
		replicas                 *harness.Replicas
		leader, follower, member *harness.Instance
		firstCertificate         time.Time
		config, web              = ns.ConfigMap("config", "1"), ns.Deployment("web", 2)
	)

	stored := func(server *harness.Instance, obj client.Object) func() (client.Object, error) {
		return harness.Latest(server.Server, obj)
	}

	// deliver changes the ConfigMap through a replica, and waits for the member's copy.
	deliver := func(through *harness.Instance, value string) {
		GinkgoHelper()
		Eventually(through.Patch).WithArguments(ctx, config.DeepCopy(), harness.MergePatch(`{"data": {"value": %q}}`, value)).Should(Succeed())
		Eventually(stored(member, config)).Should(HaveField("Data", HaveKeyWithValue("value", value)))
	}
	memberVersions := func() (versions []string) {
		GinkgoHelper()
		for _, obj := range []client.Object{config, web, ns.Object()} {
			found, err := stored(member, obj)()
			Expect(err).NotTo(HaveOccurred())
			versions = append(versions, found.GetResourceVersion())
		}
		return versions
	}
	// appliedWorks waits until a replica serves every Work of the member as applied, and returns the list's version.
	appliedWorks := func(through *harness.Instance) string {
		GinkgoHelper()
		var list workv1alpha1.WorkList
		Eventually(func() ([]workv1alpha1.Work, error) {
			err := through.List(ctx, &list, client.InNamespace(execution))
			return list.Items, err
		}).Should(And(ContainElement(HaveField("Name", HavePrefix("config-"))), HaveEach(HaveField("Status.Conditions",
			ContainElement(And(HaveField("Type", workv1alpha1.ConditionApplied), HaveField("Status", metav1.ConditionTrue)))))))
		return list.ResourceVersion
	}
	watchWorks := func(through *harness.Instance, version string) <-chan watch.Event {
		GinkgoHelper()
		w, err := through.Watch(ctx, &workv1alpha1.WorkList{}, &client.ListOptions{Namespace: execution, Raw: &metav1.ListOptions{ResourceVersion: version}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(w.Stop)
		return w.ResultChan()
	}

	getWorks := func(server *harness.Instance, header http.Header) *http.Response {
		GinkgoHelper()
		httpClient, err := rest.HTTPClientFor(server.Config)
		Expect(err).NotTo(HaveOccurred())
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.Config.Host+worksPath, nil)
		Expect(err).NotTo(HaveOccurred())
		request.Header = header
		response, err := httpClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		Expect(response.Body.Close()).To(Succeed())
		return response
	}
	askToRetry := And(HaveField("StatusCode", http.StatusServiceUnavailable), HaveField("Header", HaveKey("Retry-After")))
	// servingExpiry makes a new, verified connection.
	servingExpiry := func(server *harness.Instance) time.Time {
		GinkgoHelper()
		trust, err := rest.TLSConfigFor(server.Config)
		Expect(err).NotTo(HaveOccurred())
		connection, err := tls.Dial("tcp", strings.TrimPrefix(server.Config.Host, "https://"), trust)
		Expect(err).NotTo(HaveOccurred())
		defer func() { _ = connection.Close() }()
		return connection.ConnectionState().PeerCertificates[0].NotAfter
	}
	awaitTakeover := func() {
		GinkgoHelper()
		Eventually(replicas.Leader).WithArguments(ctx, follower.Server).Should(BeIdenticalTo(follower))
		leader, follower = follower, leader
	}

	BeforeAll(func() {
		etcd = harness.StartEtcd(programs, 3)
		member = harness.StartLoneMember(programs, 1)
		replicas = harness.StartReplicas(ctx, programs, etcd, 2, "--certificate-lifetime=24s")
		Eventually(func() (_ *harness.Instance, err error) {
			leader, err = replicas.Leader(ctx, replicas.All[0].Server)
			return leader, err
		}).ShouldNot(BeNil())
		follower = replicas.All[1-slices.Index(replicas.All, leader)]
		member.AwaitReady(ctx)
		programs.Join(follower.Server, member.Server)
	})

	It("propagate what is written through either, and serve Works through both", func() {
		Expect(follower.Create(ctx, ns.Object())).To(Succeed())
		Expect(follower.Create(ctx, config.DeepCopy())).To(Succeed())
		Expect(leader.Create(ctx, web.DeepCopy())).To(Succeed())
		policy := harness.PolicyFor(config, web).Namespaced()
		Expect(follower.Create(ctx, policy)).To(Succeed())
		Expect(policy.Labels).To(HaveKey(policyv1alpha1.IDLabel), "the follower's admission ran")
		Eventually(stored(follower, web)).Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(2)))

		changes := watchWorks(follower, appliedWorks(follower))
		deliver(leader, "2")
		Eventually(changes).Should(Receive(And(HaveField("Type", watch.Modified), HaveField("Object.Name", HavePrefix("config-")))))

		By("authorizing what the follower forwards, and forwarding it once")
		kubectl := programs.Program("kubectl").Using(follower.Kubeconfig)
		Expect(kubectl.Fail("get", "works", "-n", execution, "--as=reader")).To(ContainSubstring("Forbidden"))
		kubectl.Run("create", "role", "reader", "-n", execution, "--verb=list", "--resource=works")
		kubectl.Run("create", "rolebinding", "reader", "-n", execution, "--role=reader", "--group=readers")
		Eventually(kubectl.Try).WithArguments("get", "works", "-n", execution, "--as=reader", "--as-group=readers").Should(HaveField("Stdout", ContainSubstring("ConfigMap")))
		Expect(getWorks(follower, http.Header{}).Header["Audit-Id"]).To(HaveLen(1))
		Expect(getWorks(follower, http.Header{"Flotilla-Forwarded": {"true"}})).To(askToRetry)

		By("reaching a member through the follower's proxy, as the caller")
		karmadactl := programs.Program("karmadactl").Using(follower.Kubeconfig)
		onMember := []string{"get", "configmap/config", "-n", string(ns), "--clusters", member.Name}
		Expect(karmadactl.Run(onMember...)).To(MatchRegexp(`config +member1`))
		kubectl.Run("create", "clusterrole", "reach", "--verb=get", "--resource=clusters.cluster.karmada.io/proxy")
		kubectl.Run("create", "clusterrolebinding", "reach", "--clusterrole=reach", "--user=ann")
		Eventually(karmadactl.Try).WithArguments("get", "configmaps", "--clusters", member.Name, "--karmada-as=ann").
			Should(HaveField("Stderr", ContainSubstring(`User "ann" cannot list resource "configmaps"`)))

		By("having the leader explain an object, with the rights of whoever asked the follower")
		why := []string{"why", "deployment", web.Name, "-n", web.Namespace}
		Expect(karmadactl.Run(why...)).To(ContainSubstring("PropagationPolicy " + policy.Name))
		Expect(karmadactl.Fail(append(why, "--karmada-as=reader")...)).To(ContainSubstring(`user "reader" cannot get`))

		By("having the leader plan, likewise")
		plan := []string{"plan", "--without-cluster", "member1"}
		Expect(karmadactl.Try(plan...)).To(And(HaveField("Code", 1), HaveField("Stdout", ContainSubstring("lose 2 -> 0"))))
		Expect(karmadactl.Try(append(plan, "--karmada-as=reader")...)).To(And(HaveField("Code", 2), HaveField("Stderr", ContainSubstring(`"reader" cannot get`))))

		By("saying who leads, and leaving the leader's gauges to it")
		Expect(leader.Metrics("flotilla_")).To(ContainElements("flotilla_leader 1", MatchRegexp(`^flotilla_works [1-9]`)))
		Expect(follower.Metrics("flotilla_")).To(And(ContainElement("flotilla_leader 0"), Not(ContainElement(HavePrefix("flotilla_works ")))))
	})

	It("enforce a quota on a binding that is written through the follower", func() {
		const limited = harness.Namespace("limited")

		budget := &policyv1alpha1.FederatedResourceQuota{ObjectMeta: limited.Meta("budget"), Spec: policyv1alpha1.QuotaSpec{Overall: harness.CPU("300m")}}
		metered := limited.Deployment("web", 2)
		metered.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("100m")
		policy := harness.PolicyFor(metered).With(func(spec *policyv1alpha1.PropagationSpec) { spec.SchedulerName = "mine" })
		follower.MustCreate(limited.Object(), budget, metered, policy.Object())
		place := func(count int) error {
			binding := &workv1alpha2.ResourceBinding{ObjectMeta: limited.Meta("web-deployment")}
			return follower.Patch(ctx, binding, harness.MergePatch(`{"spec": {"clusters": [{"name": "member1", "replicas": %d}]}}`, count), client.DryRunAll)
		}
		Eventually(place).WithArguments(4).Should(And(Satisfy(apierrors.IsForbidden), MatchError(ContainSubstring("cpu is short by 100m"))))
		Expect(place(2)).To(Succeed())
	})

	It("are not joined by a hub with other keys", func() {
		store := etcd.Client()
		serve := append([]string{"serve", "--data-dir", harness.TempDir(), "--secure-port=0"}, etcd.HubFlags()...)
		flotilla := programs.Program("flotilla")
		const record, rejection = "/registry/flotilla/keys", "this etcd was written with other keys than those in "
		before, err := store.Get(ctx, record)
		Expect(before.Kvs, err).To(HaveLen(1))

		mixed := pki.Keys(harness.TempDir())
		Expect(os.CopyFS(string(mixed), os.DirFS(string(replicas.Keys)))).To(Succeed())
		Expect(os.Remove(mixed.ServiceAccountKey())).To(Succeed())
		Expect(flotilla.Fail(append(serve, "--pki-dir", string(mixed))...)).To(ContainSubstring("service-account.key: no such file"))
		flotilla.Run("create-pki", string(mixed))
		Expect(flotilla.Fail(append(serve, "--pki-dir", string(mixed))...)).To(ContainSubstring(rejection + mixed.ServiceAccountKey() + ":"))
		Expect(flotilla.Fail(serve...)).To(MatchRegexp(rejection + `\S+ca.crt, \S+service-account.key, \S+encryption.yaml: `))
		Expect(store.Get(ctx, record)).To(HaveField("Kvs", ConsistOf(HaveField("ModRevision", before.Kvs[0].ModRevision))))

		By("also if etcd has no record of its keys, as after an older release")
		Expect(store.Delete(ctx, record)).To(HaveField("Deleted", BeEquivalentTo(1)))
		Expect(flotilla.Fail(serve...)).To(MatchRegexp(rejection + `\S+ca.crt, \S+encryption.yaml: `))
		Expect(store.Get(ctx, record, clientv3.WithCountOnly())).To(HaveField("Count", BeZero()))
	})

	It("carry on without one etcd member", func() {
		etcd.Members[0].Kill()
		deliver(follower, "3")
		deliver(leader, "4")
		Expect(replicas.Leader(ctx, follower.Server)).To(BeIdenticalTo(leader))
	})

	It("hand over when the leader is killed, and the member sees no write", func() {
		version := appliedWorks(follower)
		before, changes := memberVersions(), watchWorks(follower, version)
		// The follower is the one hub that lives through this spec and the next.
		firstCertificate = servingExpiry(follower)

		leader.Kill()
		Expect(getWorks(follower, http.Header{})).To(askToRetry)
		Eventually(changes).Should(BeClosed())
		Expect(follower.Create(ctx, ns.ConfigMap("leaderless", "1"))).To(Succeed())
		Expect(harness.Fetch(ctx, follower.Config, "/readyz")).To(HaveField("Body", "ok"))
		awaitTakeover()
		info := harness.Namespace(metav1.NamespacePublic).ConfigMap("cluster-info", "")
		nameLeader := HaveField("Data", HaveKeyWithValue("kubeconfig", ContainSubstring(leader.Config.Host)))
		Eventually(stored(leader, info)).Should(nameLeader)
		follower.Start()

		number := func(version string) uint64 {
			parsed, err := strconv.ParseUint(version, 10, 64)
			Expect(err).NotTo(HaveOccurred())
			return parsed
		}
		Expect(number(appliedWorks(leader))).To(BeNumerically(">", number(version)))
		Expect(stored(leader, web)()).To(HaveField("Status.ReadyReplicas", BeEquivalentTo(2)))
		follower.AwaitReady(ctx)
		Eventually(watchWorks(follower, version)).Should(Receive(And(HaveField("Type", watch.Error), HaveField("Object.Code", BeEquivalentTo(http.StatusGone)))))
		Expect(memberVersions()).To(Equal(before))

		By("leaving cluster-info to the leader")
		Expect(stored(follower, info)()).To(nameLeader)
	})

	It("run past the end of their certificates, and a client keeps working", func() {
		for expired := false; !expired; time.Sleep(250 * time.Millisecond) {
			expired = time.Now().After(firstCertificate.Add(time.Second))
			for _, replica := range replicas.All {
				servingExpiry(replica)
				Expect(getWorks(replica, http.Header{})).To(HaveField("StatusCode", http.StatusOK))
			}
		}
		Expect(servingExpiry(leader)).To(BeTemporally(">", firstCertificate))
		programs.Program("kubectl").Using(filepath.Join(leader.DataDir, "admin.kubeconfig")).Run("get", "clusters")

		expiries := map[string]time.Time{}
		lines, err := leader.Metrics("flotilla_")
		Expect(err).NotTo(HaveOccurred())
		for _, line := range lines {
			if sample, found := strings.CutPrefix(line, `flotilla_certificate_expiration_timestamp_seconds{certificate="`); found {
				name, value, _ := strings.Cut(sample, `"} `)
				seconds, err := strconv.ParseFloat(value, 64)
				Expect(err).NotTo(HaveOccurred())
				expiries[name] = time.Unix(int64(seconds), 0)
			}
		}
		Expect(expiries).To(And(HaveKey("serving"), HaveKey("admin"), HaveKey("replica"), HaveKey("ca"), HaveKey("loopback")))
		Expect(expiries).To(HaveEach(BeTemporally(">", firstCertificate)))
	})

	It("hand over when the leader is paused, and it exits when it resumes", func() {
		forwarded := watchWorks(follower, appliedWorks(follower))
		leader.Pause()
		awaitTakeover()
		Eventually(forwarded).Should(BeClosed())
		deliver(leader, "5")
		before := memberVersions()

		follower.Resume()
		Expect(follower.AwaitExit()).To(Equal(1))
		Expect(follower.Log()).To(ContainSubstring("error: this hub lost its lease"))
		Expect(memberVersions()).To(Equal(before))
		Expect(replicas.Leader(ctx, leader.Server)).To(BeIdenticalTo(leader))
	})

	It("are replaced one by one, and a leader that stops releases its lease", func() {
		follower.Restart(ctx)
		before := memberVersions()
		leases, err := follower.Watch(ctx, &coordinationv1.LeaseList{}, client.InNamespace(election.LeaseNamespace), client.MatchingFields{"metadata.name": election.LeaseName})
		Expect(err).NotTo(HaveOccurred())
		defer leases.Stop()

		Expect(leader.Stop()).To(BeZero())
		Eventually(leases.ResultChan()).WithPolling(time.Millisecond).Should(Receive(HaveField("Object.Spec.HolderIdentity", HaveValue(BeEmpty()))))
		awaitTakeover()
		appliedWorks(leader)
		Expect(memberVersions()).To(Equal(before))
		deliver(leader, "6")
	})

	It("have no leader once etcd has no quorum", func() {
		etcd.Members[1].Kill()
		Expect(leader.AwaitExit()).To(Equal(1))
		Expect(leader.Log()).To(ContainSubstring("error: this hub lost its lease"))
	})
})
