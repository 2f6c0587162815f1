package harness

import (
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MustCreate creates objects, in order.
func (s *Server) MustCreate(objs ...client.Object) {
	ginkgo.GinkgoHelper()
	for _, obj := range objs {
		gomega.Expect(s.Create(suiteContext, obj)).To(gomega.Succeed())
	}
}

// NewNamespace creates a namespace whose name is the prefix and a random suffix.
func (s *Server) NewNamespace(prefix string) Namespace {
	ginkgo.GinkgoHelper()
	ns := Namespace(prefix + "-" + rand.String(6))
	s.MustCreate(ns.Object())
	return ns
}

// MergePatch formats a JSON merge patch.
func MergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(client.Merge.Type(), fmt.Appendf(nil, format, args...))
}

// MustPatch sends a MergePatch, and leaves the result in obj.
func (s *Server) MustPatch(obj client.Object, format string, args ...any) {
	ginkgo.GinkgoHelper()
	gomega.Expect(s.Patch(suiteContext, obj, MergePatch(format, args...))).To(gomega.Succeed())
}

// Edit waits until an object exists, changes its latest version and returns the result. It retries on a conflict.
func Edit[T client.Object](server *Server, obj T, change func(T)) T {
	ginkgo.GinkgoHelper()
	return edit(server, obj, change, func(changed T) error { return server.Update(suiteContext, changed) })
}

// EditStatus is Edit for the status subresource.
func EditStatus[T client.Object](server *Server, obj T, change func(T)) T {
	ginkgo.GinkgoHelper()
	return edit(server, obj, change, func(changed T) error { return server.Status().Update(suiteContext, changed) })
}

func edit[T client.Object](server *Server, obj T, change func(T), update func(T) error) (latest T) {
	ginkgo.GinkgoHelper()
	gomega.Eventually(func() (err error) {
		if latest, err = Latest(server, obj)(); err != nil {
			return err
		}
		change(latest)
		if err = update(latest); err != nil && !apierrors.IsConflict(err) {
			return gomega.StopTrying("the edit is rejected").Wrap(err)
		}
		return err
	}).Should(gomega.Succeed())
	return latest
}

// AwaitGone waits until the server has none of the objects.
func (s *Server) AwaitGone(objs ...client.Object) {
	ginkgo.GinkgoHelper()
	for _, obj := range objs {
		gomega.Eventually(s.Get).WithArguments(suiteContext, client.ObjectKeyFromObject(obj), obj.DeepCopyObject()).Should(gomega.Satisfy(apierrors.IsNotFound), obj.GetName())
	}
}
