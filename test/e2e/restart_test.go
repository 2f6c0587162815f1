package e2e

import (
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A hub that is killed", func() {
	It("changes nothing by starting again", func() {
		web := ns.Deployment("web", 4)
		policy := harness.PolicyFor(web, ns.ConfigMap("config", "1"), ns.Secret("secret", "1"), ns.Service("web")).Divided()
		propagate(policy)
		kubectl.Run("rollout", "status", "deployment/web", here())
		snapshot := func() (state []any) {
			for _, template := range policy.Templates {
				Eventually(worksOf(template)).Should(HaveEach(haveCondition(workv1alpha1.ConditionApplied, metav1.ConditionTrue)))
				state = append(state, now(resourceVersions(template)), now(bindingOf(template)).Spec)
			}
			return state
		}
		before := snapshot()
		work := now(worksOf(web))[0]

		sandbox.CrashHub(ctx)
		Expect(now(on(hub, web))).To(haveReadyReplicas(4))
		Expect(snapshot()).To(Equal(before))
		Consistently(snapshot).Should(Equal(before))

		By("serving the same Works under later versions")
		after := now(on(hub, &work))
		Expect(after.UID).To(Equal(work.UID))
		version := func(w *workv1alpha1.Work) uint64 {
			return now(func() (uint64, error) { return strconv.ParseUint(w.ResourceVersion, 10, 64) })
		}
		Expect(version(after)).To(BeNumerically(">", version(&work)))
		expectGone(work.ResourceVersion)
	})

	It("amid creates and deletes loses no copy and orphans none", func() {
		const count = 40
		config := func(prefix string, i int) *corev1.ConfigMap {
			obj := ns.ConfigMap(prefix+strconv.Itoa(i), "1")
			obj.Labels = map[string]string{"churn": "yes"}
			return obj
		}
		names := func(server *harness.Server) func() ([]string, error) {
			return func() (names []string, _ error) {
				var list corev1.ConfigMapList
				err := server.List(ctx, &list, inNamespace(), client.MatchingLabels{"churn": "yes"})
				for _, item := range list.Items {
					names = append(names, item.Name)
				}
				return names, err
			}
		}
		create(harness.PolicyFor(config("", 0)).Labelled("churn", "yes").Object())
		for i := range count {
			create(config("old-", i))
		}
		Eventually(names(m3)).Should(HaveLen(count))

		// Some of the new objects are deleted too, so that the kill finds objects at every stage.
		for i := range count * 3 / 4 {
			create(config("new-", i))
			remove(config("old-", i))
			if i%3 == 2 {
				remove(config("new-", i-2))
			}
		}
		sandbox.CrashHub(ctx)

		wanted := now(names(hub))
		Expect(wanted).To(HaveLen(count * 3 / 4))
		Eventually(bindingsIn, harness.Patience).WithArguments(string(ns)).Should(And(HaveLen(len(wanted)), HaveEach(beFullyApplied())))
		Eventually(withdrawals).Should(BeEmpty())
		for _, member := range sandbox.Members {
			Eventually(names(member)).Should(Equal(wanted))
		}
	})
})
