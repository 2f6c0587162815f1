package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A new policy", func() {
	type spec = policyv1alpha1.PropagationSpec
	var policy *harness.Policy

	BeforeEach(func() { policy = harness.PolicyFor(ns.Deployment("web", 1)) })

	It("gets an id and its defaults", func() {
		stored := policy.With(func(s *spec) {
			s.ResourceSelectors[0].Namespace = ""
			s.Placement.SpreadConstraints = []policyv1alpha1.SpreadConstraint{{MaxGroups: 2}}
			s.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaScheduling{}
		}).Namespaced()
		create(stored)

		Expect(stored.Labels).To(HaveKeyWithValue(policyv1alpha1.IDLabel, Not(BeEmpty())))
		Expect(stored.Spec).To(And(
			HaveField("ResourceSelectors", ConsistOf(HaveField("Namespace", string(ns)))),
			HaveField("SchedulerName", policyv1alpha1.DefaultScheduler),
			HaveField("ConflictResolution", policyv1alpha1.ConflictAbort),
			HaveField("Preemption", policyv1alpha1.PreemptNever)))
		Expect(stored.Spec.Placement).To(Equal(policyv1alpha1.Placement{
			SpreadConstraints: []policyv1alpha1.SpreadConstraint{{SpreadByField: policyv1alpha1.SpreadByCluster, MinGroups: 1, MaxGroups: 2}},
			ReplicaScheduling: &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Divided, ReplicaDivisionPreference: policyv1alpha1.Weighted},
		}))
	})

	It("is rejected, with the field at fault", func() {
		spread := func(constraint policyv1alpha1.SpreadConstraint) func(*spec) {
			return func(s *spec) { s.Placement.SpreadConstraints = []policyv1alpha1.SpreadConstraint{constraint} }
		}
		for _, bad := range []struct {
			field string
			spoil func(*spec)
		}{
			{"resourceSelectors", func(s *spec) { s.ResourceSelectors = []policyv1alpha1.ResourceSelector{} }},
			{"resourceSelectors[0].namespace", func(s *spec) { s.ResourceSelectors[0].Namespace = "other" }},
			{"resourceSelectors[0]", func(s *spec) { s.Preemption, s.ResourceSelectors[0].Name = policyv1alpha1.PreemptAlways, "" }},
			{"conflictResolution", func(s *spec) { s.ConflictResolution = "Merge" }},
			{"clusterAffinities", func(s *spec) {
				s.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{}
				s.Placement.ClusterAffinities = []policyv1alpha1.ClusterAffinityTerm{{AffinityName: "primary"}}
			}},
			{"fieldSelector", func(s *spec) {
				s.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{FieldSelector: &policyv1alpha1.FieldSelector{
					MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "planet", Operator: corev1.NodeSelectorOpIn, Values: []string{"mars"}}},
				}}
			}},
			{"spreadConstraints", spread(policyv1alpha1.SpreadConstraint{MinGroups: 3, MaxGroups: 2})},
			{"spreadConstraints", spread(policyv1alpha1.SpreadConstraint{SpreadByField: policyv1alpha1.SpreadByCluster, SpreadByLabel: "rack"})},
			{"spreadConstraints", spread(policyv1alpha1.SpreadConstraint{SpreadByField: policyv1alpha1.SpreadByRegion})},
		} {
			obj := harness.PolicyFor(policy.Templates...).With(bad.spoil).Object()
			Expect(hub.Create(ctx, obj)).To(MatchError(ContainSubstring(bad.field)))
		}
	})

	It("cannot change its scheduler or its id later", func() {
		stored := policy.Namespaced()
		create(stored)
		patch := func(change string) string {
			return kubectl.Fail("patch", "pp", stored.Name, here(), "--type=merge", "--patch", change)
		}
		Expect(patch(`{"spec":{"schedulerName":"other"}}`)).To(ContainSubstring("schedulerName"))
		Expect(patch(`{"metadata":{"labels":{"` + policyv1alpha1.IDLabel + `":"other"}}}`)).To(ContainSubstring(policyv1alpha1.IDLabel))
	})

	It("for a kind that does not exist gets a warning, and can be deleted", func() {
		manifest := kubectl.Reading(harness.YAML(harness.PolicyFor(ns.Widget("w")).Object()))
		Expect(manifest.Try("create", "--filename=-")).To(And(HaveField("Code", 0), HaveField("Stderr", MatchRegexp(`Warning: .*Widget`))))
		manifest.Run("delete", "--filename=-", "--timeout=1m")
	})
})
