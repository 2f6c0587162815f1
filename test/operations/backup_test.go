package operations

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Backup", func() {
	const ns harness.Namespace = "shop"
	const slow = "e2e.flotilla.dev/slow"
	mark := func() *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "karmada-system", Name: "flotilla-restore"}}
	}

	metricsOf := func(server *harness.Server) func() ([]string, error) {
		return func() ([]string, error) { return server.Metrics("flotilla_") }
	}
	// serveAs starts a hub at the address, and for the credentials, of one that has stopped.
	serveAs := func(old *harness.Server, dataDir string, flags ...string) *harness.Process {
		GinkgoHelper()
		address, err := url.Parse(old.Config.Host)
		Expect(err).NotTo(HaveOccurred())
		process := programs.Program("flotilla").Process(append([]string{"serve", "--data-dir", dataDir, "--secure-port", address.Port()}, flags...)...)

		old.AwaitReady(ctx)
		return process
	}

	It("restores an old backup of a running hub, and deletes nothing on a push or a pull member", func() {
		flotilla, dir := programs.Program("flotilla"), harness.TempDir()
		Eventually(flotilla.Start("sandbox", "--dir", dir, "--members=2", "--pull-members=1"), 2*harness.Patience).Should(gbytes.Say(`(?m)^ready`))
		hub := harness.Connect(filepath.Join(dir, "kubeconfig"), harness.HubContext)
		var members []*harness.Server
		for _, name := range []string{"member1", "member2"} {
			members = append(members, harness.Connect(filepath.Join(dir, name+".kubeconfig"), name))
		}
		object := func(name string) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: ns.Meta(name)} }
		valueOn := func(member *harness.Server, name string) func() (map[string]string, error) {
			return func() (map[string]string, error) {
				found := object(name)
				if err := member.Get(ctx, client.ObjectKeyFromObject(found), found); err != nil || found.DeletionTimestamp != nil {
					return nil, client.IgnoreNotFound(err)
				}
				return found.Data, nil
			}
		}
		everywhere := func(name, value string) {
			GinkgoHelper()
			for _, member := range members {
				Eventually(valueOn(member, name)).Should(ContainElement(value), "%s on %s", name, member.Name)
			}
		}
		policyOf := func(name string) client.Object {
			return harness.PolicyFor(object(name)).Named(name).On("member1", "member2").Object()
		}
		place := func(name string, clusters string) {
			GinkgoHelper()
			hub.MustPatch(policyOf(name), `{"spec":{"placement":{"clusterAffinity":{"clusterNames":[%s]}}}}`, clusters)
		}
		create := func(name, value string) {
			GinkgoHelper()
			Expect(hub.Create(ctx, ns.ConfigMap(name, value))).To(Succeed())
			Expect(client.IgnoreAlreadyExists(hub.Create(ctx, policyOf(name)))).To(Succeed())
			everywhere(name, value)
		}
		withdrawals := harness.List[flotillav1alpha1.Withdrawal](hub)

		By("backing up while three removals are under way")
		secret := ns.Secret("password", "swordfish")
		Expect(hub.Create(ctx, ns.Object())).To(Succeed())
		Expect(hub.Create(ctx, secret)).To(Succeed())
		for _, name := range []string{"edited", "left1", "left2", "remade", "unwanted"} {
			create(name, "old")
		}
		lingering := map[string]*harness.Server{"left1": members[0], "left2": members[1], "remade": members[0]}
		for name, member := range lingering {
			member.MustPatch(object(name), `{"metadata":{"finalizers":[%q]}}`, slow)
		}
		place("left1", `"member2"`)
		place("left2", `"member1"`)
		Expect(hub.Delete(ctx, object("remade"))).To(Succeed())
		for name, member := range lingering {
			Eventually(valueOn(member, name)).Should(BeNil())
		}
		file := filepath.Join(dir, "hub.tar.gz")
		backup := []string{"backup", "--data-dir", filepath.Join(dir, "hub"), file}
		Expect(flotilla.Try(backup...)).To(And(HaveField("Code", 0), HaveField("Stderr", ContainSubstring("holds every key"))))
		Expect(os.Stat(file)).To(HaveField("Mode()", os.FileMode(0o600)))
		Expect(flotilla.Fail(backup...)).To(ContainSubstring("exists"))
		flotilla.Run(append(backup, "--overwrite")...)

		By("wanting all three again, and changing more")
		for name, member := range lingering {
			member.MustPatch(object(name), `{"metadata":{"finalizers":null}}`)
		}
		Eventually(withdrawals).Should(BeEmpty())
		for _, name := range []string{"left1", "left2"} {
			place(name, `"member1","member2"`)
			everywhere(name, "old")
		}
		create("remade", "new")
		create("later", "new")
		edited := ns.ConfigMap("edited", "new")
		Expect(hub.Patch(ctx, edited, client.Merge)).To(Succeed())
		everywhere("edited", "new")

		var mu sync.Mutex
		var removed []string
		for _, member := range members {
			events, err := member.Watch(ctx, &corev1.ConfigMapList{}, client.InNamespace(ns))
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(events.Stop)
			go func() {
				for event := range events.ResultChan() {
					if event.Type == watch.Deleted {
						mu.Lock()
						removed = append(removed, event.Object.(client.Object).GetName())
						mu.Unlock()
					}
				}
			}()
		}
		removals := func() []string {
			mu.Lock()
			defer mu.Unlock()
			return removed
		}
		// A watch may time out on a busy machine, so identities are compared too.
		identities := func() (uids []string) {
			for _, member := range members {
				for _, name := range []string{"edited", "left1", "left2", "remade", "later"} {
					found := object(name)
					Expect(member.Get(ctx, client.ObjectKeyFromObject(found), found)).To(Succeed())
					uids = append(uids, string(found.UID))
				}
			}
			return uids
		}
		before := identities()

		By("losing the hub, and restoring it")
		Expect(flotilla.Fail("restore", "--data-dir", filepath.Join(dir, "hub"), file)).To(ContainSubstring("not empty"))
		pidFile, err := os.ReadFile(filepath.Join(dir, "hub.pid"))
		Expect(err).NotTo(HaveOccurred())
		pid, err := strconv.Atoi(strings.TrimSpace(string(pidFile)))
		Expect(pid, err).To(BeNumerically(">", 1))
		Expect(syscall.Kill(pid, syscall.SIGKILL)).To(Succeed())
		Eventually(func() error { return syscall.Kill(pid, 0) }).Should(MatchError(syscall.ESRCH))
		Expect(flotilla.Run("restore", "--data-dir", filepath.Join(dir, "restored"), "--hold=everything", file)).To(ContainSubstring("delete configmap flotilla-restore"))
		serveAs(hub, filepath.Join(dir, "restored"))

		var read corev1.Secret
		Expect(hub.Get(ctx, client.ObjectKeyFromObject(secret), &read)).To(Succeed())
		Expect(read.Data).To(Equal(secret.Data))
		stale, err := hub.Watch(ctx, &corev1.ConfigMapList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: edited.ResourceVersion}})
		Expect(err).NotTo(HaveOccurred())
		Eventually(stale.ResultChan()).Should(Receive(HaveField("Object.Code", BeEquivalentTo(410))))
		stale.Stop()
		Expect(withdrawals()).To(HaveLen(3))
		Expect(metricsOf(hub)()).To(ContainElement("flotilla_restore_hold 1"))

		// seenHeld waits until both agents have acted on a Work that is held.
		seenHeld := func(name string) {
			GinkgoHelper()
			Eventually(harness.List[workv1alpha1.Work](hub), harness.Patience).Should(And(
				ContainElement(And(HaveField("Namespace", "karmada-es-member1"), heldAfterRestore(name))),
				ContainElement(And(HaveField("Namespace", "karmada-es-member2"), heldAfterRestore(name))),
			))
		}
		for _, name := range []string{"edited", "left1", "left2"} {
			seenHeld(name)
		}
		everywhere("edited", "new")
		Eventually(hub.Events(client.MatchingFields{"reason": "UnnamedCopy"})).Should(ContainElement(ContainSubstring("later")))

		By("holding only removals, those that are decided now included")
		hub.MustPatch(mark(), `{"data":{"hold":"removals"}}`)
		everywhere("edited", "old")
		deletion := func(name string) harness.Result {
			return programs.Program("kubectl").Using(hub.Kubeconfig).Try("delete", "configmap", name, "--namespace", string(ns))
		}
		Expect(deletion("unwanted")).To(And(HaveField("Code", 0), HaveField("Stderr", HavePrefix("Warning: the hub was restored"))))
		Eventually(withdrawals).Should(ContainElement(HaveField("Spec.Resource.Name", "unwanted")))
		seenHeld("unwanted")
		Consistently(removals).Should(BeEmpty())
		everywhere("unwanted", "old")

		By("catching up, and lifting the hold")
		place("left1", `"member1","member2"`)
		place("left2", `"member1","member2"`)
		Expect(hub.Create(ctx, ns.ConfigMap("remade", "newest"))).To(Succeed())
		create("later", "newest")
		Eventually(withdrawals).ShouldNot(ContainElement(HaveField("Spec.Resource.Name", HavePrefix("left"))))
		Expect(hub.Delete(ctx, mark())).To(Succeed())
		Eventually(withdrawals).Should(BeEmpty())
		everywhere("remade", "newest")
		for _, member := range members {
			Expect(valueOn(member, "unwanted")()).To(BeNil())
		}
		Expect(removals()).NotTo(ContainElement(Not(Equal("unwanted"))))
		Expect(identities()).To(Equal(before))
		Expect(deletion("edited")).To(And(HaveField("Code", 0), HaveField("Stderr", BeEmpty())))
	})

	It("moves a hub from an external etcd to an embedded one, which loses nothing when it is full", func() {
		flotilla, dir := programs.Program("flotilla"), harness.TempDir()
		etcd := harness.StartEtcd(programs, 1)
		replicas := harness.StartReplicas(ctx, programs, etcd, 1)
		hub := replicas.All[0]
		secret := ns.Secret("password", "swordfish")
		Expect(hub.Create(ctx, ns.Object())).To(Succeed())
		Expect(hub.Create(ctx, secret)).To(Succeed())

		Expect(flotilla.Fail("backup", "--data-dir", hub.DataDir, "-")).To(ContainSubstring("--etcd-servers"))
		Expect(flotilla.Fail(append([]string{"backup", "--data-dir", hub.DataDir, "-"}, etcd.HubFlags()...)...)).To(ContainSubstring("--pki-dir"))
		archive := streamBackup(append(etcd.HubFlags(), "--pki-dir", string(replicas.Keys))...)
		hub.Kill()
		Expect(flotilla.Reading(archive).Run("restore", "--verify-only", "-")).To(ContainSubstring("is complete"))
		Expect(flotilla.Reading(archive[:len(archive)-9]).Fail("restore", "--verify-only", "-")).To(ContainSubstring("truncated"))
		Expect(flotilla.Reading(archive).Run("restore", "--data-dir", filepath.Join(dir, "external"), "-")).To(ContainSubstring("etcdutl snapshot restore"))
		Expect(filepath.Join(dir, "external", "etcd-snapshot.db")).To(BeARegularFile())
		data := filepath.Join(dir, "embedded")
		flotilla.Reading(archive).Run("restore", "--data-dir", data, "--external-etcd=false", "-")
		restored := serveAs(hub.Server, data, "--etcd-quota=16Mi")

		By("filling it")
		var stored []*corev1.ConfigMap
		Eventually(func() error {
			big := ns.ConfigMap(fmt.Sprintf("big%d", len(stored)), strings.Repeat("x", 900<<10))
			err := hub.Create(ctx, big)
			if err == nil {
				stored = append(stored, big)
			}
			return err
		}).Should(And(
			MatchError(And(HavePrefix("etcd is full"), ContainSubstring("--etcd-quota"))), HaveField("ErrStatus.Code", BeEquivalentTo(http.StatusInsufficientStorage)),
		))
		Eventually(metricsOf(hub.Server)).Should(ContainElement(MatchRegexp(`flotilla_etcd_refused_writes_total [1-9]`)))
		for _, big := range stored {
			Expect(hub.Get(ctx, client.ObjectKeyFromObject(big), &corev1.ConfigMap{})).To(Succeed())
		}
		var read corev1.Secret
		Expect(hub.Get(ctx, client.ObjectKeyFromObject(secret), &read)).To(Succeed())
		Expect(read.Data).To(Equal(secret.Data))

		By("starting while it is full and lacks an object of its own, as at an upgrade")
		role := roles.All()[0]
		Expect(hub.Delete(ctx, role)).To(Succeed())
		restored.Kill()
		restored = serveAs(hub.Server, data, "--etcd-quota=8Mi")
		Expect(hub.Get(ctx, client.ObjectKeyFromObject(role), role)).To(Succeed())
		Expect(metricsOf(hub.Server)()).To(ContainElement("flotilla_etcd_space_shortage 1"))

		By("deleting, which frees the space with no further help")
		Expect(hub.Delete(ctx, ns.Object())).To(Succeed())
		hub.AwaitGone(ns.Object())
		Eventually(func() error { return hub.Create(ctx, ns.Object()) }, harness.Patience).Should(Succeed())
		Eventually(metricsOf(hub.Server)).Should(And(ContainElement("flotilla_etcd_space_shortage 0"), ContainElement(MatchRegexp(`flotilla_etcd_in_use_bytes [1-9]`))))

		By("backing up what a crash has left")
		restored.Kill()
		Expect(flotilla.Reading(streamBackup("--data-dir", data)).Run("restore", "--verify-only", "-")).To(ContainSubstring("is complete"))
	})
})

// heldAfterRestore matches a Work of the named object whose agent has reported that it is held.
func heldAfterRestore(name string) OmegaMatcher {
	return And(HaveField("Name", HavePrefix(name+"-")), HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("restored from a backup")))))
}

// streamBackup returns an archive from standard output, which the harness would copy into the report.
func streamBackup(flags ...string) string {
	GinkgoHelper()
	command := exec.CommandContext(ctx, "../../bin/test/flotilla", append([]string{"backup", "-"}, flags...)...)
	command.Stderr = GinkgoWriter
	archive, err := command.Output()
	Expect(err).NotTo(HaveOccurred())
	return string(archive)
}
