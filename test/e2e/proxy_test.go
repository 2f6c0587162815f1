package e2e

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func proxyOf(cluster string) string {
	return "/apis/cluster.karmada.io/v1alpha1/clusters/" + cluster + "/proxy"
}

// hubAs returns the hub's configuration for a user.
func hubAs(user string, groups ...string) *rest.Config {
	config := rest.CopyConfig(hub.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

func throughProxy(config *rest.Config, cluster string) *kubernetes.Clientset {
	config = rest.CopyConfig(config)
	config.Host += proxyOf(cluster)
	return kubernetes.NewForConfigOrDie(config)
}

// allowProxy lets a group of the hub reach some clusters, and returns the binding that does so.
func allowProxy(group string, clusters ...string) *rbacv1.ClusterRoleBinding {
	GinkgoHelper()
	rule := harness.Allow(clusterv1alpha1.GroupVersion.Group, "clusters/proxy", "*")
	rule.ResourceNames = clusters
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: group},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: group}}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: group},
	}
	create(harness.ClusterRole(group, rule), binding)
	Eventually(harness.Fetch).WithArguments(ctx, hubAs("probe", group), proxyOf(clusters[0])+"/version").Should(HaveField("Code", http.StatusOK))
	return binding
}

// allowOn lets a group of a member edit the spec's namespace.
func allowOn(member *harness.Server, group string) {
	GinkgoHelper()
	createOn(member, &rbacv1.RoleBinding{
		ObjectMeta: ns.Meta(group), Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: group}}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
	})
	config := rest.CopyConfig(member.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "probe", Groups: []string{group}}
	Eventually(harness.Fetch).WithArguments(ctx, config, "/api/v1/namespaces/"+string(ns)+"/configmaps").Should(HaveField("Code", http.StatusOK))
}

func impersonationRole(member *harness.Server) *rbacv1.ClusterRole {
	return harness.ClusterRole("karmada-impersonator:karmada-" + member.Name)
}

// impersonated observes the users and groups that a member lets the hub act for.
func impersonated(member *harness.Server) func() ([]string, error) {
	return func() (names []string, err error) {
		role, err := on(member, impersonationRole(member))()
		if err != nil {
			return nil, err
		}
		for _, rule := range role.Rules {
			Expect(rule.ResourceNames).NotTo(BeEmpty())
			names = append(names, rule.ResourceNames...)
		}
		return names, nil
	}
}

func answerWith(code int, text string) OmegaMatcher {
	return And(HaveField("Code", code), HaveField("Body", ContainSubstring(text)))
}

// These specs use member1 and member2, which the hub reaches by itself.
var _ = Describe("The cluster proxy", func() {
	var team string
	BeforeEach(func() { team = "team-" + rand.String(5) })
	fetch := func(config *rest.Config, path string) harness.Response {
		GinkgoHelper()
		response, err := harness.Fetch(ctx, config, path)
		Expect(err).NotTo(HaveOccurred())
		return response
	}

	It("lets the hub decide who gets through, and the member what they may do", func() {
		allowProxy(team, m1.Name)
		allowOn(m1, "editors")
		ann := throughProxy(hubAs("ann", team, "editors"), m1.Name).CoreV1().ConfigMaps(string(ns))
		named := metav1.ListOptions{FieldSelector: "metadata.name=note"}
		changes, err := ann.Watch(ctx, named)
		Expect(err).NotTo(HaveOccurred())
		defer changes.Stop()
		note, err := ann.Create(ctx, ns.ConfigMap("note", "1"), metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		Expect(now(copies(note, hub, m1, m2))).To(Equal("-/x/-"))
		Eventually(changes.ResultChan()).Should(Receive(HaveField("Type", BeEquivalentTo("ADDED"))))
		Expect(ann.Delete(ctx, note.Name, metav1.DeleteOptions{})).To(Succeed())
		Eventually(changes.ResultChan()).Should(Receive(HaveField("Type", BeEquivalentTo("DELETED"))))

		maps := "/api/v1/namespaces/" + string(ns) + "/configmaps"
		By("rejecting on the member")
		for _, user := range []string{"bob", "system:serviceaccount:shop:robot"} {
			_, err = throughProxy(hubAs(user, team), m1.Name).CoreV1().ConfigMaps(string(ns)).List(ctx, named)
			Expect(err).To(MatchError(ContainSubstring(`User %q cannot list resource "configmaps"`, user)))
		}
		By("rejecting on the hub")
		Expect(fetch(hubAs("eve", "editors"), proxyOf(m1.Name)+maps)).To(answerWith(http.StatusForbidden, "clusters/proxy"))
		Expect(fetch(hubAs("ann", team, "editors"), proxyOf(m2.Name)+maps)).To(answerWith(http.StatusForbidden, "clusters/proxy"))
		Expect(fetch(hubAs("ann", team), proxyOf(m1.Name)+"/../../member2/proxy/version")).To(answerWith(http.StatusBadRequest, "segments"))
		owner := grant(string(ns), harness.Allow("*", "configmaps", "get"), harness.Allow("*", "*", "*"))
		Expect(fetch(hubAs(owner), strings.Replace(proxyOf(m1.Name), "/clusters/", "/namespaces/"+string(ns)+"/clusters/", 1)+"/version")).
			To(HaveField("Code", http.StatusNotFound))
		Expect(now(impersonated(m1))).To(And(ContainElements("ann", "editors"), Not(ContainElement("eve")), Not(ContainElement(owner))))

		Expect(fetch(hub.Config, proxyOf("atlantis")+"/version")).To(answerWith(http.StatusNotFound, "atlantis"))
		create(&clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: team}, Spec: clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.Pull}})
		Eventually(fetch).WithArguments(hub.Config, proxyOf(team)+"/version").Should(answerWith(http.StatusServiceUnavailable, "Pull mode"))
		remove(&clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: team}})
		Eventually(copies(&clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: team}}, hub)).Should(Equal("-"))
	})

	It("reads from every cluster that the caller may reach, for the name *", func() {
		allowProxy(team, m1.Name, "*")
		allowOn(m1, team)
		allowOn(m2, team)
		createOn(m1, ns.ConfigMap("both", "1"))
		createOn(m2, ns.ConfigMap("both", "2"), ns.ConfigMap("one", "2"))
		sources := func(config *rest.Config) (clusters []string) {
			list, err := throughProxy(config, "*").CoreV1().ConfigMaps(string(ns)).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=both", Limit: 1})
			Expect(err).NotTo(HaveOccurred())
			for _, item := range list.Items {
				clusters = append(clusters, item.Annotations["flotilla.dev/cluster"])
			}
			return clusters
		}
		Expect(sources(hub.Config)).To(HaveExactElements(m1.Name, m2.Name))
		Expect(sources(hubAs("ann", team))).To(HaveExactElements(m1.Name))

		maps := proxyOf("*") + "/api/v1/namespaces/" + string(ns) + "/configmaps"
		Expect(fetch(hub.Config, maps+"/one")).To(answerWith(http.StatusOK, m2.Name))
		Expect(fetch(hub.Config, maps+"/both")).To(answerWith(http.StatusConflict, "member1, member2"))
		Expect(fetch(hub.Config, maps+"?watch=true")).To(answerWith(http.StatusMethodNotAllowed, "name one cluster"))
		Expect(throughProxy(hub.Config, "*").CoreV1().ConfigMaps(string(ns)).Delete(ctx, "one", metav1.DeleteOptions{})).To(MatchError(ContainSubstring("DELETE")))
		Expect(kubectl.Run("get", "configmaps", here(), "--server", hub.Config.Host+proxyOf("*"))).To(MatchRegexp(`(?s)NAME +CLUSTER .*both +member1 .*both +member2 `))
	})

	It("shows the fleet in karmadactl, and reaches a container", func() {
		const both = "--clusters=member1,member2"
		web := ns.Deployment("web", 1)
		web.Labels = map[string]string{"tier": "front"}
		Expect(karmadactl.Reading(harness.YAML(web)).Run("apply", "--filename=-", "--cluster=member1,member2")).To(ContainSubstring("propagationpolicy"))
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		Expect(now(copies(web))).To(Equal("x/x/-"))

		get := func(args ...string) string { return karmadactl.Run(append([]string{"get", here()}, args...)...) }
		Expect(get("deployments")).To(MatchRegexp(`^NAME +READY `))
		Expect(get("deployments", "--operation-scope=all", both, "-o=wide", "-L=tier")).
			To(MatchRegexp(`^NAME +CLUSTER +READY .* IMAGES .*TIER\nweb +Karmada +2/1 .*\nweb +member1 +1/1 .*app:v1.*front\nweb +member2 .*\n$`))
		Expect(get("deployments,pods", both, "-A", "--field-selector=metadata.namespace="+string(ns), "--sort-by=.metadata.name")).
			To(MatchRegexp(`(?s)^NAMESPACE +NAME +CLUSTER .*\n%s +deployment.apps/web +member1 .*\n\nNAMESPACE .* pod/web-\S+ +member2 `, ns))
		Expect(get("deployment/web", both, `-o=jsonpath={.items[*].metadata.annotations.flotilla\.dev/cluster}`)).To(Equal("member1 member2"))
		Expect(karmadactl.Try("get", "deployments", here(), "--operation-scope=members")).
			To(And(HaveField("Code", 0), HaveField("Stdout", MatchRegexp(`web +member2`)), HaveField("Stderr", MatchRegexp(`Pull members .*member3`))))
		Expect(get("deployments", "-C=member2", "-l=tier=front", "-o=name")).To(Equal("deployment.apps/web\n"))
		Expect(karmadactl.Fail("get", "pod/none", here(), both)).To(Equal("Error from server (NotFound): pods \"none\" not found\n"))

		table := karmadactl.Start("get", "configmaps", here(), both, "--watch")
		objects := karmadactl.Start("get", "deployment/web", here(), both, "--watch", "-o=yaml")
		Eventually(table, harness.Patience).Should(gbytes.Say(`NAME +CLUSTER`))
		Eventually(objects, harness.Patience).Should(gbytes.Say(`flotilla.dev/cluster: member2`))
		createOn(m2, ns.ConfigMap("late", "1"))
		Eventually(table).Should(gbytes.Say(`late +member2 `))
		karmadactl.Run("label", "deployment/web", here(), "stage=two")
		Eventually(objects).Should(gbytes.Say(`stage: two`))
		Expect(strings.Count(string(table.Out.Contents()), "NAME")).To(Equal(1))

		Expect(karmadactl.Run("describe", "pods", here(), "--operation-scope=members", "--cluster=member2")).To(MatchRegexp(`Node: +member2-node`))
		Expect(karmadactl.Run("logs", "deployment/web", here(), "-C=member1")).To(HavePrefix("[simulated] container app of pod %s/web-", ns))
		Expect(karmadactl.Reading("input").Run("exec", "-i", "deployment/web", here(), "--cluster=member2", "--", "date", "-u")).
			To(And(HavePrefix("[simulated]"), HaveSuffix("[\"date\" \"-u\"]\ninput")))
		Expect(karmadactl.Fail("logs", "deployment/web", here())).To(ContainSubstring("--cluster"))
		Expect(karmadactl.Fail("describe", "pods", "--cluster=atlantis")).To(MatchRegexp(`atlantis.* not found`))
	})

	It("hides no member behind one that rejects or is down, and forgets a caller who lost the right", func() {
		binding := allowProxy(team, m2.Name, m1.Name)
		allowOn(m1, team)
		createOn(m1, ns.ConfigMap("note", "1"))
		list := []string{"get", "configmaps", here(), "--clusters=member1,member2"}
		partly := func(warning string) OmegaMatcher {
			return And(HaveField("Code", 1), HaveField("Stdout", MatchRegexp(`note +member1`)), HaveField("Stderr", MatchRegexp("^Warning: member2: .*"+warning)))
		}
		Expect(karmadactl.Try(append(list, "--karmada-as=ann", "--karmada-as-group="+team)...)).To(partly("forbidden"))
		Expect(now(impersonated(m2))).To(ContainElement(team))
		remove(binding)

		resume := pause(m2)
		awaitUnready(m2)
		Expect(karmadactl.Try(list...)).To(partly("is not ready"))
		Expect(kubectl.Try("get", "configmaps", here(), "--server", hub.Config.Host+proxyOf("*"))).
			To(And(HaveField("Stdout", MatchRegexp(`note +member1`)), HaveField("Stderr", ContainSubstring("cluster member2 is left out"))))
		// The hub reviews a member's callers when it turns Ready.
		resume()
		Eventually(impersonated(m2)).ShouldNot(ContainElement(team))
	})
})
