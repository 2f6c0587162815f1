package operations

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/component-base/metrics/testutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A pull agent whose hub restarts", func() {
	It("is not sent the Works that it holds, reports on them again, and follows later changes", func() {
		const ns, count = harness.Namespace("resumed"), 20
		member, hub := harness.StartLoneMember(programs, 1), harness.StartHub(ctx, programs)
		member.AwaitReady(ctx)
		member.MustCreate(harness.AgentNamespace.Object(), programs.AgentSecret(hub.Server))
		programs.Program("flotilla-agent").Using(member.Kubeconfig).Start("--cluster-name=east", "--hub-secret=agent/hub")

		Expect(hub.Create(ctx, ns.Object())).To(Succeed())
		var configs []client.Object
		for i := range count {
			configs = append(configs, ns.ConfigMap(fmt.Sprint("config-", i), "1"))
			Expect(hub.Create(ctx, configs[i])).To(Succeed())
		}
		Expect(hub.Create(ctx, harness.PolicyFor(configs...).Object())).To(Succeed())
		applied := func() (applied int, err error) {
			var list workv1alpha1.WorkList
			err = hub.List(ctx, &list)
			for _, work := range list.Items {
				condition := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
				if strings.HasPrefix(work.Name, "config-") && condition != nil && condition.Status == "True" && condition.ObservedGeneration == work.Generation {
					applied++
				}
			}
			return applied, err
		}
		onMember := func() (map[string]string, error) {
			var list corev1.ConfigMapList
			err := member.List(ctx, &list, client.InNamespace(ns))
			versions := map[string]string{}
			for _, config := range list.Items {
				versions[config.Name] = config.ResourceVersion
			}
			return versions, err
		}
		edit := func(text string) {
			GinkgoHelper()
			hub.MustPatch(configs[0], `{"data": {"edit": %q}}`, text)
			Eventually(harness.Latest(member.Server, configs[0])).Should(HaveField("Data", HaveKeyWithValue("edit", text)))
			Eventually(applied).Should(Equal(count))
		}
		Eventually(applied).Should(Equal(count))
		// The next hub will give this Work another generation.
		edit("before")
		before, err := onMember()
		Expect(err).NotTo(HaveOccurred())

		hub.Crash(ctx)
		Eventually(applied).Should(Equal(count))
		Expect(onMember()).To(Equal(before))
		edit("after")
		Expect(worksSent(hub)).To(And(BeNumerically(">", 0), BeNumerically("<", count)))
		Expect(hub.Delete(ctx, configs[1])).To(Succeed())
		Eventually(onMember).Should(And(HaveLen(len(before)-1), Not(HaveKey(configs[1].GetName()))))
	})
})

// worksSent counts the events of all watches of Works since the hub started.
func worksSent(hub *harness.Hub) (sent float64, err error) {
	response, err := harness.Fetch(ctx, hub.Config, "/metrics")
	if err != nil {
		return 0, err
	}
	metrics := testutil.NewMetrics()
	err = testutil.ParseMetrics(response.Body, &metrics)
	for _, sample := range metrics["apiserver_watch_events_total"] {
		if sample.Metric["resource"] == "works" {
			sent += float64(sample.Value)
		}
	}
	return sent, err
}
