package e2e

import (
	"fmt"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Awkward names", func() {
	It("may be long", func() {
		for _, length := range []int{54, 64, 253} {
			config := ns.ConfigMap(strings.Repeat("n", length), strconv.Itoa(length))
			propagate(harness.PolicyFor(config))
			Eventually(values(config)).Should(Equal(fmt.Sprintf("%d/%[1]d/%[1]d", length)))
			remove(config)
			Eventually(copies(config)).Should(Equal("-/-/-"))
		}
	})

	It("may differ only in case and punctuation", func() {
		var roles []*rbacv1.ClusterRole
		for i, name := range []string{"team:reader", "team.reader", "Team-Reader", "team-reader"} {
			role := harness.ClusterRole(name, harness.Allow("", strconv.Itoa(i), "get"))
			roles = append(roles, role)
			propagate(harness.PolicyFor(role))
		}
		for len(roles) > 0 {
			for _, role := range roles {
				resource := across(role, func(r *rbacv1.ClusterRole) any { return r.Rules[0].Resources[0] })
				Eventually(resource).Should(Equal(fmt.Sprintf("%s/%[1]s/%[1]s", role.Rules[0].Resources[0])))
			}
			remove(roles[0])
			Eventually(copies(roles[0])).Should(Equal("-/-/-"))
			roles = roles[1:]
		}
	})
})

var _ = Describe("Ordinary names", func() {
	It("lead from a copy back to its Work, binding, policy and template", func() {
		web := ns.Deployment("web", 1)
		propagate(harness.PolicyFor(web).Named("spread").On(m1.Name))
		Eventually(bindingOf(web)).Should(And(beFullyApplied(), HaveField("Name", "web-deployment")))
		work := now(worksOf(web))[0]

		placed := now(on(m1, web))
		Expect(placed.Labels).To(HaveKeyWithValue(workv1alpha1.ManagedLabel, "true"))
		Expect(placed.Annotations).To(And(
			HaveKeyWithValue(workv1alpha1.NamespaceAnnotation, "karmada-es-member1"),
			HaveKeyWithValue(workv1alpha1.NameAnnotation, work.Name),
			HaveKeyWithValue(workv1alpha2.NameAnnotation, "web-deployment"),
			HaveKeyWithValue(policyv1alpha1.NameAnnotation, "spread"),
			HaveKeyWithValue(workv1alpha1.TemplateUIDAnnotation, string(web.UID))))
	})
})
