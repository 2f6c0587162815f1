package operations

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A hub at its limits", func() {
	It("rejects an object that is too large, and one Cluster too many", func() {
		const ns = harness.Namespace(metav1.NamespaceDefault)
		hub := harness.StartHub(ctx, programs, "--disable=queueing,training")
		tooLarge := func(limit string) OmegaMatcher {
			return And(MatchError(apierrors.IsRequestEntityTooLargeError, "too large"), MatchError(ContainSubstring(limit)))
		}
		sized := func(kib int) []string { return []string{strings.Repeat("x", kib<<10)} }

		web := ns.Deployment("web", 1)
		web.Spec.Template.Spec.Containers[0].Args = sized(1400)
		Expect(hub.Create(ctx, web)).To(Succeed())
		// The hub may write its status meanwhile.
		web.ResourceVersion = ""
		for kib, limit := range map[int]string{1600: "1.5 MiB", 2500: "1.5 MiB", 3100: "3145728"} {
			web.Spec.Template.Spec.Containers[0].Args = sized(kib)
			Expect(hub.Update(ctx, web)).To(tooLarge(limit))
		}
		custom := &policyv1alpha1.OverridePolicy{ObjectMeta: ns.Meta("large")}
		custom.Spec.Overriders.ArgsOverrider = []policyv1alpha1.ListOverrider{{ContainerName: "a", Operator: policyv1alpha1.OperatorAdd, Value: sized(1600)}}
		Expect(hub.Create(ctx, custom)).To(tooLarge("1.5 MiB"))

		By("storing one that fits only without its managed fields")
		wide := &corev1.ConfigMap{ObjectMeta: ns.Meta("wide"), Data: map[string]string{}}
		for i := range 4000 {
			wide.Data[fmt.Sprintf("%0250d", i)] = ""
		}
		Expect(hub.Create(ctx, wide)).To(Succeed())
		Expect(wide.ManagedFields).To(BeEmpty())

		By("filling the fleet")
		add := func(i int) error {
			return hub.Create(ctx, &clusterv1alpha1.Cluster{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", i)}, Spec: clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.Pull},
			})
		}
		var adding errgroup.Group
		adding.SetLimit(16)
		for i := range 2000 {
			adding.Go(func() error { return add(i) })
		}
		Expect(adding.Wait()).To(Succeed())
		Expect(add(2000)).To(And(MatchError(apierrors.IsForbidden, "forbidden"), MatchError(ContainSubstring("at most 2000 Clusters"))))
	})
})
