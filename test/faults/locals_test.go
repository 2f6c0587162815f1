package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/faults/check"
)

// provision gives a claim a volume, to which the member's own controller binds it.
func provision(ctx context.Context, member *node, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil {
		return nil
	}
	return client.IgnoreAlreadyExists(member.api.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "volume-" + string(claim.UID)},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: string(claim.UID)}},
		},
	}))
}

// memberUsers are the members' own users. They write only while the fleet rests, since no agent can see an object that
// comes between its last look and its delete.
type memberUsers struct {
	random *rand.Rand
	made   []ownObject
}

type ownObject struct {
	member *node
	obj    client.Object
}

func (l *memberUsers) add(member *node, obj client.Object) {
	GinkgoHelper()
	Eventually(member.api.Create).WithArguments(ctx, obj).Should(Succeed())
	l.made = append(l.made, ownObject{member, obj})
}

// takeName takes a template's name on a member, before the hub has that template.
func (l *memberUsers) takeName(member *node) {
	GinkgoHelper()
	Eventually(member.api.Get).WithArguments(ctx, client.ObjectKeyFromObject(elsewhere.Object()), elsewhere.Object()).Should(Succeed())
	l.add(member, elsewhere.ConfigMap(taken, "the member's own"))
}

// churn adds objects to some of the namespaces and CRDs that a member has, and empties some, so that those can go.
func (l *memberUsers) churn(member *node, copies map[string]check.Object) {
	GinkgoHelper()
	for _, tenant := range tenants {
		widget := tenant.Widget(string(tenant) + "-widget")
		widget.SetNamespace(metav1.NamespaceDefault)
		for _, own := range []struct{ holder, obj client.Object }{{tenant.Object(), tenant.Secret(string(tenant)+"-secret", "")}, {tenant.WidgetCRD(), widget}} {
			_, held := copies[own.holder.GetName()]
			i := slices.IndexFunc(l.made, func(made ownObject) bool { return made.member == member && made.obj.GetName() == own.obj.GetName() })
			switch chance := l.random.IntN(3); {
			case i < 0 && held && chance > 0:
				l.add(member, own.obj)
			case i >= 0 && chance == 0:
				Eventually(func() error { return client.IgnoreNotFound(member.api.Delete(ctx, own.obj)) }).Should(Succeed())
				l.made = slices.Delete(l.made, i, i+1)
			}
		}
	}
}

// read looks for all that they have made. Their members are ready, so a kind that is not served is gone.
func (l *memberUsers) read() (found []check.Own, _ error) {
	for _, made := range l.made {
		own := check.Own{Object: made.obj.GetName(), Cluster: made.member.name, Made: made.obj.GetResourceVersion()}
		now := made.obj.DeepCopyObject().(client.Object)
		if err := made.member.api.Get(ctx, client.ObjectKeyFromObject(now), now); err == nil {
			own.Found = now.GetResourceVersion()
		} else if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading %s on %s: %w", own.Object, own.Cluster, err)
		}
		found = append(found, own)
	}
	return found, nil
}
