package queueing

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A queued pod's RuntimeClass", func() {
	on(&manual)

	It("adds its overhead if the hub has it, and is otherwise left to members", func() {
		class := &nodev1.RuntimeClass{
			ObjectMeta: metav1.ObjectMeta{Name: uniqueName("runtime")}, Handler: "runsc",
			Overhead:   &nodev1.Overhead{PodFixed: harness.CPU("1")},
			Scheduling: &nodev1.Scheduling{NodeSelector: map[string]string{"runtime": "runsc"}},
		}
		known, unknown := lonePod("known", "1"), lonePod("unknown", "1")
		known.Spec.RuntimeClassName, unknown.Spec.RuntimeClassName = &class.Name, new("elsewhere")
		create(class, known, unknown)
		Expect(known.Spec).To(And(HaveField("Overhead", HaveKey(corev1.ResourceCPU)), HaveField("NodeSelector", BeEmpty())))
		Expect(unknown).To(And(beGatedPod, HaveField("Spec.Overhead", BeEmpty())))
	})
})
