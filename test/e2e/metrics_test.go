package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The hub's metrics", func() {

	value := func(series string) func() (float64, error) {
		return func() (float64, error) {
			lines, err := hub.Metrics(series + " ")
			if err != nil {
				return 0, err
			}
			if len(lines) == 0 {
				return 0, fmt.Errorf("there is no series %s", series)
			}
			return strconv.ParseFloat(strings.TrimPrefix(lines[0], series+" "), 64)
		}
	}

	It("count a member's held and failing Works, and time propagation", func() {
		// Other specs' Works may still be going, so a gauge is compared with what there is, and not with what it was.
		awaitCount := func(member *harness.Server, state string, own client.Object, in func(workv1alpha1.Work) bool) {
			GinkgoHelper()
			Eventually(worksOf(own)).Should(ContainElement(And(HaveField("Namespace", HaveSuffix(member.Name)), Satisfy(in))))
			Eventually(func(g Gomega) {
				var all workv1alpha1.WorkList
				g.Expect(hub.List(ctx, &all, client.InNamespace("karmada-es-"+member.Name))).To(Succeed())
				counted := slices.DeleteFunc(all.Items, func(work workv1alpha1.Work) bool { return work.DeletionTimestamp != nil || !in(work) })
				g.Expect(value(fmt.Sprintf("flotilla_cluster_works{cluster=%q,state=%q}", member.Name, state))()).To(BeEquivalentTo(len(counted)))
			}).Should(Succeed())
		}
		held := func(work workv1alpha1.Work) bool { return ptr.Deref(work.Spec.SuspendDispatching, false) }
		failing := func(work workv1alpha1.Work) bool {
			report := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
			return !held(work) && report != nil && report.ObservedGeneration == work.Generation && report.Status == metav1.ConditionFalse
		}
		timed := value("flotilla_propagation_delay_seconds_count")
		paused, clashing := ns.ConfigMap("paused", "1"), ns.ConfigMap("clashing", "1")
		createOn(m3, clashing.DeepCopy())
		wasTimed := now(timed)

		propagate(harness.PolicyFor(paused).On(m2.Name).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)}
		}))
		propagate(harness.PolicyFor(clashing))
		awaitCount(m2, "held", paused, held)
		awaitCount(m3, "failing", clashing, failing)
		Eventually(timed).Should(BeNumerically(">=", wasTimed+2))
	})

	It("include all that the example alerts use", func() {
		rules, err := os.ReadFile(harness.Example("monitoring/alerts.yaml"))
		Expect(err).NotTo(HaveOccurred())
		names := regexp.MustCompile(`flotilla_\w+`).FindAllString(string(rules), -1)
		Expect(names).NotTo(BeEmpty())
		Eventually(func(g Gomega) {
			served, err := hub.Metrics("flotilla_")
			g.Expect(err).NotTo(HaveOccurred())
			for _, name := range names {
				g.Expect(served).To(ContainElement(MatchRegexp(`^%s[ {]`, name)))
			}
		}).Should(Succeed())
	})
})
