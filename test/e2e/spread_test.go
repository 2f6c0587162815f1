package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = DescribeTableSubtree("A spread over clusters selected by label", func(count int) {
	spread := func(template client.Object) *harness.Policy {
		return harness.PolicyFor(template).OnLabel("location", "north").Spread(policyv1alpha1.SpreadByCluster, count, count)
	}
	// land returns the members that a template lands on.
	land := func(template client.Object) (members []*harness.Server) {
		GinkgoHelper()
		Eventually(bindingOf(template)).Should(And(beScheduled(), beFullyApplied(), HaveField("Spec.Clusters", HaveLen(count))))
		for _, member := range sandbox.Members {
			if now(copies(template, member)) == "x" {
				members = append(members, member)
			}
		}
		Expect(members).To(HaveLen(count))
		Expect(now(copies(template, m1))).To(Equal("-"))
		return members
	}
	each := func(value string) string { return strings.Join(slices.Repeat([]string{value}, count), "/") }

	BeforeEach(func() { labelClusters("location", "north", m2, m3) })

	It("places a Deployment, whose replicas follow", func() {
		web := ns.Deployment("web", 1)
		propagate(spread(web))
		members := land(web)
		scale(web, 3)
		Eventually(replicas(web, members...)).Should(Equal(each("3")))
	})

	It("places a Job, whose parallelism follows", func() {
		job := ns.LongJob("batch", 1, 1)
		propagate(spread(job))
		members := land(job)
		kubectl.Run("patch", "job/batch", here(), "--patch", `{"spec":{"parallelism":4}}`)
		Eventually(shares(job, members...)).Should(Equal(each("4 of 1")))
	})

	It("places a CRD, and removes it when it is deleted", func() {
		crd := ns.WidgetCRD()
		propagate(spread(crd))
		land(crd)
		remove(crd)
		Eventually(copies(crd)).Should(Equal("-/-/-"))
		Eventually(bindingsOf(crd)).Should(BeEmpty())
	})
}, Entry("of exactly one", 1), Entry("of exactly two", 2))

var _ = Describe("A spread over regions", func() {
	It("takes a cluster from each", func() {
		for member, region := range map[*harness.Server]string{m1: "east", m2: "east", m3: "west"} {
			editCluster(member, func(c *clusterv1alpha1.Cluster) { c.Spec.Region = region })
		}
		web := ns.Deployment("web", 4)
		propagate(harness.PolicyFor(web).Weights(5, 3, 1).Spread(policyv1alpha1.SpreadByRegion, 2, 2).Spread(policyv1alpha1.SpreadByCluster, 2, 2))
		Eventually(replicas(web)).Should(Equal("3/-/1"))
	})
})
