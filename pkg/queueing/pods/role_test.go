package pods

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestRoleHash(t *testing.T) {
	b := corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "pause"}}}
	a := *b.DeepCopy()
	a.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	defaulted := func(spec corev1.PodSpec) corev1.PodSpec {
		spec.Priority = new(int32(0))
		for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
		return spec
	}
	for name, c := range map[string]struct {
		spec corev1.PodSpec
		want string
	}{
		"A":                   {a, "dc85db45"},
		"B":                   {b, "7aa6c7b8"},
		"A with the defaults": {defaulted(a), "4b0469f7"},
		"B with the defaults": {defaulted(b), "bf90803c"},
		"another image":       {corev1.PodSpec{Containers: []corev1.Container{{Name: "other", Image: "other", Args: []string{"x"}}}}, "7aa6c7b8"},
	} {
		if got, err := RoleHash(&c.spec); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}
