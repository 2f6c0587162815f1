package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func haveVerdict(member *harness.Server, chosen bool, rest ...types.GomegaMatcher) types.GomegaMatcher {
	rest = append(rest, HaveField("Clusters", ContainElement(member.Name)), HaveField("Chosen", chosen), HaveField("Rule", Not(BeEmpty())))
	return HaveField("Status.Verdicts", ContainElement(And(rest...)))
}

func fitNowhere() types.GomegaMatcher {
	return haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse,
		HaveField("Reason", workv1alpha2.ReasonNoClusterFit), HaveField("Message", HavePrefix("0/3 clusters are available")))
}

var _ = Describe("The choice of clusters", func() {
	It("follows a cluster's labels", func() {
		labelClusters("tier", "gold", m1)
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).OnLabel("tier", "gold"))
		Eventually(copies(config)).Should(Equal("x/-/-"))

		labelClusters("tier", "gold", m3)
		Eventually(copies(config)).Should(Equal("x/-/x"))
		labelClusters("tier", "silver", m1)
		Eventually(copies(config)).Should(Equal("-/-/x"))
	})

	It("follows a cluster's fields", func() {
		editCluster(m2, func(c *clusterv1alpha1.Cluster) { c.Spec.Zones = []string{"a", "b"} })
		config := ns.ConfigMap("config", "1")
		inZone := corev1.NodeSelectorRequirement{Key: "zone", Operator: corev1.NodeSelectorOpIn, Values: []string{"b"}}
		propagate(harness.PolicyFor(config).Affinity(policyv1alpha1.ClusterAffinity{
			FieldSelector: &policyv1alpha1.FieldSelector{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}},
		}))
		Eventually(bindingOf(config)).Should(beFullyApplied())
		Expect(now(copies(config))).To(Equal("-/x/-"))
	})

	It("keeps a reason for every cluster, and heeds tolerations", func() {
		editCluster(m2, func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
		})
		config := ns.ConfigMap("config", "1")
		policy := harness.PolicyFor(config).Affinity(policyv1alpha1.ClusterAffinity{Exclude: []string{m3.Name}})
		propagate(policy)
		Eventually(bindingOf(config)).Should(And(beFullyApplied(),
			haveVerdict(m1, true),
			haveVerdict(m2, false, HaveField("Message", ContainSubstring("dedicated"))),
			haveVerdict(m3, false, HaveField("Message", ContainSubstring("exclude")))))
		Expect(now(copies(config))).To(Equal("x/-/-"))

		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			spec.Placement.ClusterTolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
		})
		Eventually(copies(config)).Should(Equal("x/x/-"))
		Eventually(bindingOf(config)).Should(haveVerdict(m2, true))
	})

	It("says when nothing fits, and tries again when a cluster changes", func() {
		web := ns.Deployment("web", 2)
		propagate(harness.PolicyFor(web).OnLabel("gpu", "yes").Divided())
		Eventually(bindingOf(web)).Should(And(fitNowhere(), haveVerdict(m1, false), haveVerdict(m2, false), haveVerdict(m3, false)))
		Expect(now(copies(web))).To(Equal("-/-/-"))

		labelClusters("gpu", "yes", m2)
		Eventually(replicas(web)).Should(Equal("-/2/-"))
		Eventually(bindingOf(web)).Should(beScheduled())
	})
})
