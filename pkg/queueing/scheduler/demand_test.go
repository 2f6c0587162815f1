package scheduler

import (
	"math/big"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func limitRange(item corev1.LimitRangeItem) *corev1.LimitRange {
	if item.Type == "" {
		item.Type = corev1.LimitTypeContainer
	}
	return &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: testNamespace, Name: "r"}, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}
}

func TestDemand(t *testing.T) {
	type containers = []corev1.Container
	one := func(requests, limits string) corev1.PodSpec {
		return corev1.PodSpec{Containers: containers{container(requests, limits)}}
	}
	own := func(requests, limits string) corev1.PodSpec {
		return corev1.PodSpec{Containers: containers{container("cpu=1 gpu=1", "")}, Resources: new(container(requests, limits).Resources), Overhead: list("cpu=1")}
	}
	pair := corev1.PodSpec{Containers: containers{container("cpu=1 memory=1Gi", ""), container("cpu=2", "")}}
	sidecar := container("cpu=2", "")
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	for name, c := range map[string]struct {
		pod       corev1.PodSpec
		limits    corev1.LimitRangeItem
		want, err string
	}{
		"the sum":            {pod: pair, want: "cpu=3 memory=1Gi"},
		"an init container":  {pod: corev1.PodSpec{Containers: pair.Containers, InitContainers: containers{container("cpu=2 memory=2Gi", "")}}, want: "cpu=3 memory=2Gi"},
		"a sidecar":          {pod: corev1.PodSpec{Containers: pair.Containers, InitContainers: containers{sidecar}}, want: "cpu=5 memory=1Gi"},
		"after a sidecar":    {pod: corev1.PodSpec{Containers: pair.Containers, InitContainers: containers{sidecar, container("cpu=4", "")}}, want: "cpu=6 memory=1Gi"},
		"overhead":           {pod: corev1.PodSpec{Containers: pair.Containers, Overhead: list("cpu=100m")}, want: "cpu=3100m memory=1Gi"},
		"the pod's requests": {pod: own("cpu=4", ""), want: "cpu=5 gpu=1"},
		"the pod's limits":   {pod: own("", "cpu=4 memory=1Gi"), want: "cpu=2 gpu=1 memory=1Gi"},
		"limits":             {pod: one("cpu=1", "cpu=2 gpu=1"), want: "cpu=1 gpu=1"},
		"defaults before limits": {
			pod: one("gpu=1", "cpu=4"), limits: corev1.LimitRangeItem{DefaultRequest: list("cpu=2 gpu=2"), Default: list("memory=1Gi")}, want: "cpu=2 gpu=1 memory=1Gi",
		},
		"absurd sums":             {pod: corev1.PodSpec{Containers: containers{container("cpu=1e999999999", ""), container("cpu=1", "")}}, want: "cpu=1000000000000000000001"},
		"above its limit":         {pod: one("cpu=2", "cpu=1"), err: `container "c" requests 2 cpu, above its limit of 1`},
		"above the pod's limit":   {pod: own("cpu=4", "cpu=3"), err: "each pod requests 4 cpu, above its limit of 3"},
		"on the bounds":           {pod: one("cpu=100m", "cpu=300m"), limits: corev1.LimitRangeItem{Min: list("cpu=100m"), Max: list("cpu=300m"), MaxLimitRequestRatio: list("cpu=3")}, want: "cpu=100m"},
		"below the minimum":       {pod: pair, limits: corev1.LimitRangeItem{Min: list("cpu=2")}, err: `container "c" requests 1 cpu, below the minimum of 2 in LimitRange r`},
		"above the maximum":       {pod: pair, limits: corev1.LimitRangeItem{Max: list("cpu=1")}, err: `container "c" requests 2 cpu, above the maximum of 1 in LimitRange r`},
		"a limit above it":        {pod: one("cpu=1", "cpu=2"), limits: corev1.LimitRangeItem{Max: list("cpu=1")}, err: `container "c" has a limit of 2 cpu, above the maximum of 1 in LimitRange r`},
		"above the pod's maximum": {pod: pair, limits: corev1.LimitRangeItem{Type: corev1.LimitTypePod, Max: list("cpu=2")}, err: "each pod requests 3 cpu, above the maximum of 2 in LimitRange r"},
		"above the ratio": {
			pod: one("cpu=1", "cpu=3"), limits: corev1.LimitRangeItem{MaxLimitRequestRatio: list("cpu=2")},
			err: `container "c" has a limit of 3 cpu for a request of 1, above the ratio of 2 in LimitRange r`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := podDemand(&c.pod, []*corev1.LimitRange{limitRange(c.limits)})
			if err != nil {
				expect(t, err.Error(), c.err)
			} else if c.err != "" || !equality.Semantic.DeepEqual(got, list(c.want)) {
				t.Errorf("got %v, want %s%s", got, c.want, c.err)
			}
		})
	}
}

func TestALimitRangeAppliesToThoseWhoWait(t *testing.T) {
	r := limitRange(corev1.LimitRangeItem{Max: list("cpu=1")})
	w := newWorld(cq("q", "f cpu=9"), wl("w", "q", "cpu=2"), r)
	expect(t, w.step(), "")
	expect(t, w.why("w"), `in pod set "main", container "c" requests 2 cpu, above the maximum of 1 in LimitRange r`)
	w.remove(r)
	expect(t, w.step(), "w:f")
}

func TestAmountsReadAsUsersWriteThem(t *testing.T) {
	for given, want := range map[string]string{
		"0": "0", "-1": "0", "1n": "1m", "1536Mi": "1536Mi", "3Ki": "3Ki", "64G": "64G", "1000Mi": "1000Mi", "7Ei": "8070450532247928832", "1e30": "1e21",
	} {
		expect(t, amountOf(resource.MustParse(given)).text(corev1.ResourceMemory), want)
	}
}

func TestAmountsAgreeWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	exact := func(a amount) *big.Int {
		n := new(big.Int).Lsh(big.NewInt(a.hi), 64)
		return n.Add(n, new(big.Int).SetUint64(a.lo))
	}
	for range 2000 {
		a, b, n := amount{random.Int64N(3) * 20000, random.Uint64()}, amount{random.Int64N(2), random.Uint64()}, random.Int32()/2+1
		x, y := exact(a), exact(b)
		expect(t, exact(a.plus(b)).String(), new(big.Int).Add(x, y).String())
		expect(t, exact(a.minus(b)).String(), new(big.Int).Sub(x, y).String())
		expect(t, exact(a.times(n)).String(), new(big.Int).Mul(x, big.NewInt(int64(n))).String())
		expect(t, a.exceeds(b), x.Cmp(y) > 0)
		expect(t, a.times(n).over(n), a)
		expect(t, amountOf(a.quantity(corev1.ResourceCPU)), a)
	}
}
