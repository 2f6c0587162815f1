package gitops

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// example is one file of artifacts/examples, in a namespace of its own.
type example struct {
	namespace harness.Namespace
	objects   manifests
}

func readExample(name string) example {
	GinkgoHelper()
	text, err := os.ReadFile(harness.Example(name))
	Expect(err).NotTo(HaveOccurred())
	e := example{namespace: hub.NewNamespace(strings.TrimSuffix(path.Base(name), ".yaml")), objects: flux.read(string(text))}
	for _, obj := range e.objects {
		// The kinds that the hub does not know yet are those of the examples' own CRDs, which are namespaced.
		if namespaced, err := hub.IsObjectNamespaced(obj); (namespaced || err != nil) && obj.GetNamespace() == "" {
			obj.SetNamespace(string(e.namespace))
		}
	}
	return e
}

func (e example) ofKind(kinds ...string) manifests {
	return slices.DeleteFunc(slices.Clone(e.objects), func(obj *unstructured.Unstructured) bool { return !slices.Contains(kinds, obj.GetKind()) })
}

// templates returns the objects that are neither the federation's nor the queue's, nor a class that only a policy reads.
func (e example) templates() manifests {
	return slices.DeleteFunc(slices.Clone(e.objects), func(obj *unstructured.Unstructured) bool {
		group := obj.GroupVersionKind().Group
		return strings.HasSuffix(group, ".karmada.io") || group == "kueue.x-k8s.io" || obj.GetName() == "example-critical"
	})
}

func haveEnded() OmegaMatcher {
	return WithTransform(func(job *unstructured.Unstructured) any { return job.Object["status"] }, HaveKey("completionTime"))
}

var _ = Describe("Flux's apply engine", func() {
	It("sees no drift in any example, and prunes them all", func() {
		const (
			// No member of the sandbox can provision nodes, so this Job goes on waiting.
			waiting = "queueing/provisioning.yaml"
			// This is for a member, and no policy selects it.
			unselected = "training/agent-rbac.yaml"
		)
		kubectl.Run("label", "cluster", "member1", flotillav1alpha1.TrainingControllerLabel+"=true")
		DeferCleanup(func() { kubectl.Run("label", "cluster", "member1", flotillav1alpha1.TrainingControllerLabel+"-") })

		examples := map[string]example{}
		var all manifests
		Expect(fs.WalkDir(os.DirFS(harness.Example(".")), ".", func(name string, _ fs.DirEntry, err error) error {
			// The alert rules are for Prometheus, and no manifest.
			if path.Ext(name) == ".yaml" && path.Dir(name) != "monitoring" {
				examples[name] = readExample(name)
				all = append(all, examples[name].objects...)
			}
			return err
		})).To(Succeed())
		Expect(examples).To(And(HaveKey(waiting), HaveKey(unselected)))
		Expect(flux.apply(all)).To(And(HaveLen(len(all)), HaveEach(HaveSuffix(" created"))))

		By("releasing a Deployment that Flux sent before its Lazy policy")
		search := examples["lifecycle.yaml"].ofKind("Deployment")[0]
		Eventually(on(hub, search)).Should(HaveField("GetAnnotations()", HaveKey(flotillav1alpha1.DormantAnnotation)))
		Expect(copies(search)()).To(Equal("-/-/-"))
		search.SetAnnotations(map[string]string{"example.com/release": "2"})
		Expect(flux.apply(manifests{search})).To(HaveLen(1))

		// Flux reads an object and then makes a dry run, so it would take a write between the two for drift.
		By("waiting until the hub has written all that it will")
		for name, e := range examples {
			if name == waiting {
				Eventually(claimed(e.ofKind("Job")[0])).Should(BeTrue())
			}
			if name == waiting || name == unselected {
				continue
			}
			for _, template := range e.templates() {
				Eventually(copies(template)).Should(ContainSubstring("x"), "%s of %s", template.GetName(), name)
			}
			for _, job := range e.ofKind("Job", "TFJob", "PyTorchJob") {
				if job.GroupVersionKind().Group != "batch.volcano.sh" {
					Eventually(on(hub, job)).Should(haveEnded(), "%s of %s", job.GetName(), name)
				}
			}
			Expect(flux.health(e.objects, patiently)).To(Succeed(), name)
		}
		Eventually(on(hub, examples["member-hpa.yaml"].ofKind("Deployment")[0])).Should(HaveField("GetLabels()", HaveKey(workv1alpha1.RetainReplicasLabel)))

		Expect(flux.apply(all)).To(BeEmpty())

		By("pruning")
		flux.prune(all)
		for name, e := range examples {
			Eventually(leftovers(e.namespace)).Should(BeEmpty(), name)
			for _, template := range e.templates() {
				want := "-/-/-"
				if name == "lifecycle.yaml" && template.GetName() == "ledger" {
					want = "x/x/-" // Its policy preserves it.
				}
				if name != unselected {
					Eventually(copies(template)).Should(Equal(want), "%s of %s", template.GetName(), name)
				}
			}
		}
	})

	It("leaves it to the queue whether a Job is suspended", func() {
		queues := readExample("queueing/two-jobs.yaml")
		ns = queues.namespace
		queued := func(name string, suspend *bool) *batchv1.Job {
			job := ns.LongJob(name, 1, 1)
			job.Labels, job.Spec.Suspend = map[string]string{"kueue.x-k8s.io/queue-name": "research"}, suspend
			job.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("8")
			return job
		}
		// Each manifest says the opposite of what the queue decides.
		runs, waits := queued("runs", new(true)), queued("waits", new(false))
		all := append(queues.ofKind("ResourceFlavor", "ClusterQueue", "LocalQueue", "PropagationPolicy"), flux.of(runs)...)
		flux.apply(all)
		Expect(flux.health(all, patiently)).To(Succeed())
		all = append(all, flux.of(waits)...)
		flux.apply(all)
		Eventually(claimed(waits)).Should(BeTrue())

		Expect(flux.apply(all)).To(BeEmpty())
		Expect(on(hub, runs)()).To(HaveField("Spec.Suspend", HaveValue(BeFalse())))
		Expect(on(hub, waits)()).To(HaveField("Spec.Suspend", HaveValue(BeTrue())))
		flux.expectInProgress(waits)
		flux.prune(all)
		Eventually(copies(runs)).Should(Equal("-/-/-"))
		Eventually(leftovers(ns)).Should(BeEmpty())
	})

	It("takes over from kubectl and undoes edits by hand, with no effect on claims or copies", func() {
		web := ns.Deployment("web", 3)
		policy := harness.PolicyFor(web).Named("web").Divided().Object()
		all := flux.of(policy, web)
		kubectl.Reading(harness.YAML(policy, web)).Run("apply", "--filename=-")
		Expect(flux.health(all, patiently)).To(Succeed())
		uids := across(web, func(d *appsv1.Deployment) any { return d.UID })
		before, err := uids()
		Expect(err).NotTo(HaveOccurred())
		stored, err := on(hub, policy)()
		Expect(err).NotTo(HaveOccurred())

		Expect(flux.apply(all)).To(HaveLen(2))
		Expect(flux.health(all, patiently)).To(Succeed())
		Expect(flux.apply(all)).To(BeEmpty())
		Expect(claimed(web)()).To(BeTrue())
		Expect(on(hub, policy)()).To(And(
			HaveField("GetGeneration()", stored.GetGeneration()),
			HaveField("GetFinalizers()", stored.GetFinalizers()),
		))

		kubectl.Run("patch", "propagationpolicy", "web", here(), "--type=merge", `--patch={"spec":{"priority":5}}`)
		Expect(flux.apply(all)).To(ConsistOf("PropagationPolicy/" + string(ns) + "/web configured"))
		Expect(on(hub, policy)()).To(WithTransform(specOf, Equal(specOf(stored))))
		Expect(uids()).To(Equal(before))
	})
})

func specOf(obj client.Object) string {
	_, spec, _ := strings.Cut(harness.YAML(obj), "\nspec:")
	return spec
}
