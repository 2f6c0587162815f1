package faults

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	quickProbes = "--cluster-status-update-frequency=1s"
	// A shorter backlog than this may be over before a member has answered one request.
	longBacklog = 500
)

// writeCounts finds a member's counts of the requests that could change a copy, even those that change nothing.
var writeCounts = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(widgets|configmaps|deployments|namespaces|customresourcedefinitions)",` +
	`.*subresource="",verb="(APPLY|POST|PUT|PATCH|DELETE)".*`)

var _ = Describe("A hub that is killed", func() {
	It(fmt.Sprintf("writes nothing to members, with %d objects and %d kills (2,000 and 10 in make test-faults)", *objects, *kills), Label("restart"), func() {
		members := startMembers()
		hub := harness.StartHub(ctx, programs, quickProbes)
		joinMembers(hub.Server, strings.TrimPrefix(hub.Config.Host, "https://"), members, programs.Program("flotilla-agent"))
		patience := harness.Patience + time.Duration(*objects)*time.Second/2

		web := ns.Deployment("web", 2)
		createWidgets(hub.Server, *objects/2)
		create(hub.Server, harness.PolicyFor(web, ns.Secret("", "")).WholeKind().Object(), web)
		// Each member also has the Namespace, the CRD and the Deployment.
		placed := *objects/2*2 + 3
		applied := func(cluster string) (works []workv1alpha1.Work) {
			GinkgoHelper()
			Eventually(func() (count int, err error) {
				var list workv1alpha1.WorkList
				err = hub.List(ctx, &list, client.InNamespace(clusterv1alpha1.ExecutionNamespacePrefix+cluster))
				works = list.Items
				for _, work := range works {
					if meta.IsStatusConditionTrue(work.Status.Conditions, workv1alpha1.ConditionApplied) {
						count++
					}
				}
				return count, err
			}, patience, time.Duration(*objects)*2*time.Millisecond).Should(Equal(placed), cluster)
			return works
		}
		writes := func() (counts []string) {
			GinkgoHelper()
			for _, member := range members {
				applied(member.name)
				response, err := harness.Fetch(ctx, member.api.Config, "/metrics")
				Expect(response.Body, err).To(ContainSubstring(`resource="widgets"`))
				counts = append(counts, writeCounts.FindAllString(response.Body, -1)...)
			}
			return counts
		}
		readyOn := func(server *harness.Server) func() (int32, error) {
			return func() (int32, error) {
				var found appsv1.Deployment
				err := server.Get(ctx, client.ObjectKeyFromObject(web), &found)
				return found.Status.ReadyReplicas, err
			}
		}
		ready := int32(6)
		Eventually(readyOn(hub.Server), patience).Should(Equal(ready))
		before := writes()
		Expect(before).To(ContainElement(MatchRegexp(`resource="widgets".*verb="(APPLY|POST)"`)))

		for i := range *kills {
			hub.Kill()
			if i < len(members) {
				// The member that pulls is the first.
				member := members[len(members)-1-i]
				losePod(member)
				Eventually(readyOn(member.api)).Should(BeEquivalentTo(1))
				ready--
			}
			hub.Start(ctx, quickProbes)

			fresh := ns.Secret(fmt.Sprint("fresh", i), "1")
			create(hub.Server, fresh)
			name := object.Key{Kind: "Secret", Namespace: fresh.Namespace, Name: fresh.Name}.WorkName()
			var published workv1alpha1.WorkList
			Eventually(func() ([]workv1alpha1.Work, error) {
				err := hub.List(ctx, &published, client.InNamespace(pullNamespace), client.MatchingFields{"metadata.name": name})
				return published.Items, err
			}, patience).Should(HaveLen(1))
			placed++

			// The pull agent has the longest backlog: it reports each Work again.
			backlog, ahead := overtaking(applied(pullMember), name, versionOf(&published))
			fmt.Printf("After kill %d, the new object had a backlog of %d before it, and waited for %d\n", i+1, backlog, ahead)
			if backlog >= longBacklog {
				Expect(ahead).To(BeNumerically("<", backlog/2))
			}
			Eventually(readyOn(hub.Server), patience).Should(Equal(ready))
		}
		Expect(writes()).To(Equal(before))
	})
})

// createWidgets creates objects that each need a ConfigMap, as only a script can tell.
func createWidgets(hub *harness.Server, count int) {
	GinkgoHelper()
	crd := ns.WidgetCRD()
	apiVersion, kind := harness.KindOf(ns.Widget("")).ToAPIVersionAndKind()
	create(hub, ns.Object(), crd, harness.PolicyFor(crd).Object(), &configv1alpha1.ResourceInterpreterCustomization{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets"},
		Spec: configv1alpha1.CustomizationSpec{
			Target: configv1alpha1.Target{APIVersion: apiVersion, Kind: kind},
			Customizations: configv1alpha1.Customizations{DependencyInterpretation: &configv1alpha1.Script{
				LuaScript: `function GetDependencies(obj) return {{apiVersion = "v1", kind = "ConfigMap", name = obj.metadata.name}} end`,
			}},
		},
	}, harness.PolicyFor(ns.Widget("")).WholeKind().With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true }).Object())

	var creating errgroup.Group
	creating.SetLimit(writers)
	for i := range count {
		creating.Go(func() error {
			defer GinkgoRecover()
			name := fmt.Sprint("part", i)
			create(hub, ns.ConfigMap(name, "1"), ns.Widget(name))
			return nil
		})
	}
	Expect(creating.Wait()).To(Succeed())
}

// losePod deletes a pod, and leaves its replacement no node to run on.
func losePod(member *node) {
	GinkgoHelper()
	only := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: member.name + "-node1"}}
	Expect(member.api.Patch(ctx, only, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`)))).To(Succeed())
	// The scheduler may hear of the node later than of the replacement, so it can take more than one.
	Eventually(func(g Gomega) {
		var bound, pending corev1.PodList
		g.Expect(member.api.List(ctx, &bound, client.InNamespace(ns), client.MatchingFields{"spec.nodeName": only.Name})).To(Succeed())
		if live := slices.DeleteFunc(bound.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }); len(live) > 1 {
			g.Expect(member.api.Delete(ctx, &live[0])).To(Succeed())
		}
		g.Expect(member.api.List(ctx, &pending, client.InNamespace(ns), client.MatchingFields{"spec.nodeName": ""})).To(Succeed())
		g.Expect(pending.Items).To(ConsistOf(HaveField("Status.Conditions", ContainElement(HaveField("Reason", corev1.PodReasonUnschedulable)))))
	}).Should(Succeed())
}

// overtaking returns how many Works were last reported after a version, and how many of those before the named one.
func overtaking(works []workv1alpha1.Work, name string, since uint64) (backlog, ahead int) {
	var arrived uint64
	for _, work := range works {
		if work.Name == name {
			arrived = versionOf(&work)
		}
	}
	for _, work := range works {
		if version := versionOf(&work); version > since && work.Name != name {
			backlog++
			if version < arrived {
				ahead++
			}
		}
	}
	return backlog, ahead
}
