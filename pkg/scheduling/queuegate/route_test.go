package queuegate

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
)

// provisioned returns a Workload on a member, its request for member m1, and that request's PodTemplate.
func provisioned(member string) (w *kueue.Workload, request, template *unstructured.Unstructured) {
	w = &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "train", UID: "train"}}
	w.Status.ClusterName, w.Status.AdmissionChecks = &member, []kueue.AdmissionCheckState{{Name: "nodes"}}
	controlled := func(kind schema.GroupVersionKind, name string, owner *metav1.OwnerReference) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(kind)
		obj.SetNamespace(w.Namespace)
		obj.SetName(name)
		obj.SetUID(types.UID(name))
		obj.SetOwnerReferences([]metav1.OwnerReference{*owner})
		return obj
	}
	request = controlled(provisioning.RequestV1, "request", metav1.NewControllerRef(w, provisioning.WorkloadKind))
	request.SetAnnotations(map[string]string{provisioning.MemberAnnotation: "m1"})
	return w, request, controlled(provisioning.TemplateKind, "pods", metav1.NewControllerRef(request, provisioning.RequestV1beta1))
}

func TestAPodTemplateGoesOnlyToTheMemberThatItsRequestNames(t *testing.T) {
	for name, test := range map[string]struct {
		member          string
		deleted, unseen bool
		want            Route
	}{
		"the Workload is there":           {member: "m1", want: Route{Workload: "train", Member: "m1"}},
		"the Workload has moved":          {member: "m2", want: Route{Workload: "train"}},
		"the Workload is deleted":         {member: "m1", deleted: true, want: Route{Workload: "train"}},
		"the request is not in the cache": {member: "m1", unseen: true, want: Route{Unknown: true}},
	} {
		cache := NewCache()
		w, request, template := provisioned(test.member)
		cache.UpdateRoute(w, false)
		cache.UpdateRoute(w, test.deleted)
		got := cache.Snapshot(object.KeyOf(template), template, func(_ schema.GroupVersionKind, key object.Key) *unstructured.Unstructured {
			if test.unseen || key != object.KeyOf(request) {
				return nil
			}
			return request
		}).Route
		if got != test.want || !got.ExcludesPolicies(template) {
			t.Errorf("%s: got %+v, want %+v and no policy", name, got, test.want)
		}
	}
}

func TestAChangeOfMemberReachesTheRequestAndItsPodTemplate(t *testing.T) {
	cache := NewCache()
	w, request, template := provisioned("m1")
	requestKey, templateKey := object.KeyOf(request), object.KeyOf(template)
	expect := func(when string, got []object.Key, want ...object.Key) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Errorf("%s: enqueued %v, want %v", when, got, want)
		}
	}
	// The member may have changed between the snapshot and the end of the first reconcile.
	expect("a new request", cache.Reconciled(requestKey, request), requestKey)
	expect("a new PodTemplate", cache.Reconciled(templateKey, template), templateKey)
	expect("the same PodTemplate", cache.Reconciled(templateKey, template))

	requests, _ := cache.UpdateRoute(w, false)
	expect("a new member", requests, requestKey)
	expect("the request after that", cache.Reconciled(requestKey, request), templateKey)

	cache.Reconciled(requestKey, nil)
	cache.Reconciled(templateKey, nil)
	cache.UpdateRoute(w, true)
	if kinds := cache.KindsInUse(); kinds != nil {
		t.Errorf("still watching %v after all have gone", kinds)
	}
}
