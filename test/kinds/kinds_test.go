// Package kinds shows that one package and one line add a queued kind to every part of Flotilla.
package kinds

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/admission"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/server/admission/queuedjob"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/test/kinds/pipeline"
)

// This is the line that would go in pkg/kinds.
func init() { interpreter.Register(pipeline.Kind) }

var kind = pipeline.Kind.WithVersion("v1")

func parse[T any](g Gomega, text string) *T {
	parsed := new(T)
	g.Expect(yaml.Unmarshal([]byte(text), parsed)).To(Succeed())
	return parsed
}

func newPipeline(g Gomega) *unstructured.Unstructured {
	return parse[unstructured.Unstructured](g, `
apiVersion: example.com/v1
kind: Pipeline
metadata: {name: ci, namespace: shop, uid: u, labels: {kueue.x-k8s.io/queue-name: team}}
spec:
  stages:
  - name: build
    template: {spec: {containers: [{name: a, image: "go:1", envFrom: [{secretRef: {name: token}}]}]}}
  - name: test
    pods: 3
    template: {spec: {containers: [{name: b, image: "go:1", resources: {requests: {cpu: "2"}}}], volumes: [{name: v, configMap: {name: cases}}]}}
`)
}

func TestItsRulesApplyOnceItsCRDIsInstalled(t *testing.T) {
	g := NewWithT(t)
	registry, template := customkind.NewRegistry(), newPipeline(g)
	_, err := registry.Rules(kind).WorkloadOf(template)
	g.Expect(err).To(MatchError(ContainSubstring("has not yet seen the CRD")))

	registry.SetDefinition(parse[apiextensionsv1.CustomResourceDefinition](g,
		`{metadata: {name: pipelines.example.com}, spec: {group: example.com, versions: [{name: v1, subresources: {status: {}}}]},
		status: {acceptedNames: {kind: Pipeline}}}`), false)
	rules := registry.Rules(kind)
	g.Expect(rules.WorkloadOf(template)).To(And(HaveField("Whole", true), HaveField("Finished", false), HaveField("Components", HaveExactElements(
		workv1alpha2.Component{Name: "build", Replicas: 1},
		And(HaveField("Name", "test"), HaveField("Replicas", int32(3)), HaveField("ReplicaRequirements.ResourceRequest", HaveKey(corev1.ResourceCPU))),
	))))
	g.Expect(rules.Dependencies(template)).To(ConsistOf(
		interpreter.Dependency{APIVersion: "v1", Kind: "Secret", Namespace: "shop", Name: "token"},
		interpreter.Dependency{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "cases"},
	))
	for result, finished := range map[string]bool{"Pending": false, "Passed": true, "Broken": true} {
		observed := newPipeline(g)
		observed.Object["status"] = map[string]any{"result": result}
		item, _, err := rules.Reflect(observed)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(interpreter.ProgressOf(kind.GroupKind(), item).Finished).To(Equal(finished), result)
		g.Expect(interpreter.MayFailOver(kind.GroupKind(), item)).To(BeFalse(), result)

		template.Object["status"], _, err = rules.Aggregate(template, interpreter.Fleet{Members: []interpreter.Member{{Cluster: "m1", Applied: true, Status: item}}})
		g.Expect(template.Object["status"], err).To(Equal(observed.Object["status"]))
		g.Expect(rules.WorkloadOf(template)).To(HaveField("Finished", finished), result)
	}
}

func TestItIsSuspendedByAdmissionAndStartedByTheQueue(t *testing.T) {
	g := NewWithT(t)
	g.Expect(queuegate.Applies(kind.GroupKind())).To(BeTrue(), "it reaches the queue's admission, and waits for its Workload")
	g.Expect(jobs.Kinds(false)).To(HaveKeyWithValue(kind.GroupKind(), kind), "the job controller watches it")

	obj := newPipeline(g)
	request := admission.NewAttributesRecord(obj, nil, kind, "shop", "ci", kind.GroupVersion().WithResource("pipelines"), "", admission.Create, nil, false, nil)
	g.Expect(queuedjob.New(nil, false).(admission.MutationInterface).Admit(t.Context(), request, nil)).To(Succeed())
	g.Expect(obj.Object["spec"]).To(HaveKeyWithValue("paused", true))

	job, waiting := jobs.Of(obj), obj.DeepCopy()
	step := jobs.Next(job, nil, queueing.Unbound)
	g.Expect(step.Action).To(Equal(jobs.Create))
	g.Expect(step.PodSets).To(HaveExactElements(HaveField("Count", int32(1)), HaveField("Count", int32(3))))

	w := &kueue.Workload{Spec: kueue.WorkloadSpec{PodSets: step.PodSets}, Status: kueue.WorkloadStatus{Admission: &kueue.Admission{}}}
	w.Name, w.Namespace = workload.Name(kind.GroupKind(), "ci"), "shop"
	job.Own(w)
	owner, _ := jobs.Owner(w)
	g.Expect(owner).To(Equal(object.KeyOf(obj)))

	g.Expect(job.Start(w, []kueue.PodSetUpdate{{Name: "test", NodeSelector: map[string]string{"pool": "spot"}}})).To(Succeed())
	g.Expect(obj.Object["spec"]).To(HaveKeyWithValue("paused", false))
	g.Expect(interpreter.Fields(obj.Object).Text("spec", "stages", "1", "template", "spec", "nodeSelector", "pool")).To(Equal("spot"))
	job.Suspend(true)
	job.Restore()
	g.Expect(obj).To(Equal(waiting))

	obj.Object["status"] = map[string]any{"result": "Broken"}
	g.Expect(jobs.Next(job, w, queueing.Gone)).To(And(HaveField("Action", jobs.Finish), HaveField("Reason", kueue.ReasonFailed)))
}

func TestImageOverridesFindItsContainers(t *testing.T) {
	g := NewWithT(t)
	policy := parse[override.Policy](g, `{spec: {overrideRules: [{overriders: {imageOverrider: [{component: Tag, operator: replace, value: "2"}]}}]}}`)
	manifest, _, err := override.Apply(newPipeline(g), []*override.Policy{policy}, override.Target{Cluster: &clusterv1alpha1.Cluster{}})
	g.Expect(err).NotTo(HaveOccurred())
	for _, stage := range []string{"0", "1"} {
		g.Expect(interpreter.Fields(manifest.Object).Text("spec", "stages", stage, "template", "spec", "containers", "0", "image")).To(Equal("go:2"))
	}
}

func TestOnlyThePodsThatItOwnsCountAsItsOwn(t *testing.T) {
	g := NewWithT(t)
	one := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
	full := capacity.NewLedger().Cluster("m1")
	full.SetNode(capacity.Node{Name: "n", Allocatable: one})
	full.ReplacePod(nil, &capacity.Pod{Node: "n", Requests: one, Workload: object.Key{Group: "batch", Kind: "Job", Namespace: "shop", Name: "ci-nightly"}})
	full.MarkSynced()
	for name, want := range map[string]int64{"Pipeline": 0, "Unregistered": 1} {
		replicas, _ := full.AvailableReplicas(capacity.Workload{Key: object.Key{Group: "example.com", Kind: name, Namespace: "shop", Name: "ci"}})
		g.Expect(replicas).To(Equal(want), name)
	}
}

func TestTheRolesGrantAccessToIt(t *testing.T) {
	g := NewWithT(t)
	for label, verb := range map[string]string{roles.ViewerLabel: "list", roles.NamespaceOwnerLabel: "create"} {
		g.Expect(roles.All()).To(ContainElement(And(HaveField("Labels", HaveKey(label)), HaveField("Rules", ContainElement(And(
			HaveField("APIGroups", ConsistOf("example.com")),
			HaveField("Resources", ConsistOf("pipelines")), HaveField("Verbs", ContainElement(verb)),
		))))))
	}
}

func TestAnIncompleteOrRepeatedKindIsRejected(t *testing.T) {
	g := NewWithT(t)
	g.Expect(func() { interpreter.Register(pipeline.Kind) }).To(PanicWith(ContainSubstring("twice")))
	endless := pipeline.Kind
	endless.Kind, endless.State = "Endless", nil
	g.Expect(func() { interpreter.Register(endless) }).To(PanicWith(ContainSubstring("State")))
}
