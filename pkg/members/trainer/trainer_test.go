package trainer

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
)

func TestACRDThatSomeoneElseWroteIsForeign(t *testing.T) {
	for _, tc := range []struct {
		label, manager, fields string
		want                   bool
	}{
		{"flotilla", crds.FieldManager, `{"f:spec":{"f:versions":{}}}`, false},
		{"flotilla", "kube-apiserver", `{"f:status":{}}`, false},
		{"flotilla", "kubectl-annotate", `{"f:metadata":{"f:annotations":{"f:spec":{}}}}`, false},
		{"flotilla", "kubectl", `{"f:spec":{"f:versions":{}}}`, true},
		{"Helm", crds.FieldManager, `{}`, true},
	} {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{
			Labels:        map[string]string{"app.kubernetes.io/managed-by": tc.label},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: tc.manager, FieldsV1: metav1.NewFieldsV1(tc.fields)}},
		}}
		if why := (definition{description: "ours"}).foreign(crd); (why != "") != tc.want {
			t.Errorf("%+v: got %q", tc, why)
		}
	}
}

func TestFlotillasCRDIsNotForeignWhoeverAppliesIt(t *testing.T) {
	all, err := readDefinitions()
	if err != nil || len(all) != len(training.Kinds) {
		t.Fatalf("got %d CRDs and %v", len(all), err)
	}
	for name, d := range all {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(d.YAML, &crd); err != nil {
			t.Fatal(err)
		}
		crd.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:versions":{}}}`)}}
		if why := d.foreign(&crd); why != "" {
			t.Errorf("%s %s", name, why)
		}
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description = ""
		if d.foreign(&crd) == "" {
			t.Errorf("%s is taken for Flotilla's with another's schema", name)
		}
	}
}

func TestASyncWaitsForTheCacheToShowItsWrites(t *testing.T) {
	var w writes
	for _, version := range []string{"9", "11", "10"} {
		w.stored(&metav1.ObjectMeta{ResourceVersion: version})
	}
	w.removed(&metav1.ObjectMeta{UID: "old"})
	for _, tc := range []struct {
		version string
		cached  metav1.ObjectMeta
		want    bool
	}{
		{"10", metav1.ObjectMeta{UID: "new"}, false},
		{"11", metav1.ObjectMeta{UID: "new"}, true},
		{"100", metav1.ObjectMeta{UID: "old"}, false},
		{"100", metav1.ObjectMeta{UID: "old", DeletionTimestamp: &metav1.Time{}}, true},
	} {
		if got := observed(w, tc.version, []*metav1.ObjectMeta{&tc.cached}); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}

func TestBackOffDoublesToItsLimitAndStartsOverAfterAQuietMinute(t *testing.T) {
	var b backOff
	var got []time.Duration
	for _, quiet := range []time.Duration{0, 0, 0, 0, 0, 0, 0, 0, 59 * time.Second, time.Minute} {
		now := b.until.Add(quiet)
		b = b.next(now)
		got = append(got, b.until.Sub(now))
	}
	if want := "[500ms 1s 2s 4s 8s 16s 32s 1m0s 1m0s 500ms]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// The sync has no client, so any request would panic.
func TestAFailedPodStaysDuringItsBackOff(t *testing.T) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]())
	defer queue.ShutDown()
	waiting := backOff{wait: time.Hour, until: time.Now().Add(time.Hour)}
	p := &jobSync{
		controller: &controller{trainer: &trainer{core: coreclient.New(nil)}, queue: queue},
		job:        &training.Job{}, state: &jobState{restarts: map[string]backOff{"p": waiting}},
	}
	err := p.apply(t.Context(), training.Plan{RestartPods: []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "p"}}}})
	if err != nil || p.state.restarts["p"] != waiting {
		t.Errorf("got %v and %+v", err, p.state.restarts)
	}
}

func TestRequestsGoInGrowingWavesUntilOneIsRejected(t *testing.T) {
	exists := apierrors.NewAlreadyExists(corev1.Resource("pods"), "p")
	for _, tc := range []struct {
		name           string
		n, failFrom    int
		err            error
		requests, done int
	}{
		{name: "all", n: 20, requests: 20, done: 20},
		{name: "a batch", n: 500, requests: 111, done: 111},
		{name: "refused", n: 500, err: errors.New("invalid"), requests: 1},
		{name: "out of quota", n: 500, failFrom: 4, err: errors.New("quota"), requests: 7, done: 4},
		{name: "names taken", n: 20, failFrom: 1, err: exists, requests: 20, done: 1},
	} {
		var b batch
		var requests atomic.Int32
		b.send(tc.n, func(i int) (metav1.Object, error) {
			if requests.Add(1); i < tc.failFrom {
				return &corev1.Pod{}, nil
			}
			return &corev1.Pod{}, tc.err
		})
		if int(requests.Load()) != tc.requests || len(b.done) != tc.done || !errors.Is(b.err, tc.err) {
			t.Errorf("%s: got %d requests, %d done and %v", tc.name, requests.Load(), len(b.done), b.err)
		}
	}
}
