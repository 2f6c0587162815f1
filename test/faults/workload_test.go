package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/faults/check"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	writers = 4
	// A writer rests this long on average, and gives up on a request after requestTimeout.
	writerRest     = 400 * time.Millisecond
	requestTimeout = 3 * time.Second

	configMaps, deployments, clusterRoles = 8, 5, 3
	rolesPolicy                           = "roles"
)

var groups = []string{"red", "green", "blue"}

// writer is the only one that writes its objects, one request at a time and each through any hub.
type writer struct {
	random  *rand.Rand
	hubs    []*node
	objects []client.Object
	serial  check.Serial
	steps   []check.Step
}

type workload []*writer

func newWorkload(seed uint64, hubs []*node) workload {
	all := []client.Object{
		&policyv1alpha1.ClusterPropagationPolicy{ObjectMeta: metav1.ObjectMeta{Name: rolesPolicy}},
		&corev1.ConfigMap{ObjectMeta: ns.Meta(pinned + "-config")}, &corev1.ConfigMap{ObjectMeta: ns.Meta(pinned + "-needed")},
		&appsv1.Deployment{ObjectMeta: ns.Meta(pinned + "-web")},
	}
	for _, name := range append([]string{pinned}, groups...) {
		all = append(all, &policyv1alpha1.PropagationPolicy{ObjectMeta: ns.Meta(name)})
	}
	for i := range configMaps {
		all = append(all, &corev1.ConfigMap{ObjectMeta: ns.Meta(fmt.Sprint("config", i))})
	}
	for i := range deployments {
		all = append(all, &appsv1.Deployment{ObjectMeta: ns.Meta(fmt.Sprint("web", i))})
	}
	for i := range clusterRoles {
		all = append(all, harness.ClusterRole(fmt.Sprint("role", i)))
	}
	var w workload
	for i := range uint64(writers) {
		w = append(w, &writer{random: rand.New(rand.NewPCG(seed, i+1)), hubs: hubs})
	}
	for i, obj := range all {
		w[i%writers].objects = append(w[i%writers].objects, obj)
	}
	return w
}

// start has the writers create, edit, scale and delete at random. stop waits for their last requests.
func (w workload) start() (stop func()) {
	writing, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, writer := range w {
		running.Go(func() {
			defer GinkgoRecover()
			for writing.Err() == nil {
				_ = writer.visit(writer.objects[writer.random.IntN(len(writer.objects))], writer.change)
				time.Sleep(time.Duration(writer.random.Int64N(int64(2 * writerRest))))
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// populate creates what is missing.
func (w workload) populate() error {
	return w.visitAll(func(writer *writer, obj client.Object) error {
		if obj.GetUID() != "" {
			return nil
		}
		return writer.change(obj)
	})
}

// reread reads every object, so that the last writes are checked too.
func (w workload) reread() error {
	return w.visitAll(func(*writer, client.Object) error { return nil })
}

func (w workload) visitAll(then func(*writer, client.Object) error) error {
	for _, writer := range w {
		for _, obj := range writer.objects {
			if err := writer.visit(obj, func(obj client.Object) error { return then(writer, obj) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w workload) steps() (steps []check.Step) {
	for _, writer := range w {
		steps = append(steps, writer.steps...)
	}
	return steps
}

func (w *writer) request(send func(context.Context, client.Client) error) error {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return send(limited, w.hubs[w.random.IntN(len(w.hubs))].api)
}

// visit reads an object and hands it on. One that does not exist has no UID.
func (w *writer) visit(blank client.Object, then func(client.Object) error) error {
	obj := blank.DeepCopyObject().(client.Object)
	err := w.request(func(ctx context.Context, hub client.Client) error {
		return hub.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	})
	// The other kind of 404 is of a path that is not served, and says nothing of the object.
	if err != nil && (!apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err)) {
		return err
	}
	w.steps = append(w.steps, check.Step{Object: obj.GetName(), Outcome: check.Read, To: serialOf(obj)})
	return then(obj)
}

// change makes one write, on condition that the object is still as it was read.
func (w *writer) change(obj client.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	step := check.Step{Object: obj.GetName(), Outcome: check.Acknowledged, From: serialOf(obj)}
	deleting := obj.GetUID() != "" && !strings.HasPrefix(obj.GetName(), pinned) && w.random.IntN(5) == 0
	if !deleting {
		w.serial++
		step.To = w.serial
		obj.SetAnnotations(with(obj.GetAnnotations(), serialAnnotation, strconv.Itoa(int(w.serial))))
		w.edit(obj)
	}
	err := w.request(func(ctx context.Context, hub client.Client) error {
		switch {
		case deleting:
			return hub.Delete(ctx, obj, client.Preconditions{ResourceVersion: new(obj.GetResourceVersion())})
		case obj.GetUID() == "":
			return hub.Create(ctx, obj)
		}
		return hub.Update(ctx, obj)
	})
	if apierrors.IsInvalid(err) {
		Fail("The workload has made an invalid object: " + err.Error())
	}
	if err != nil {
		step.Outcome = check.Unanswered
	}
	w.steps = append(w.steps, step)
	return err
}

func (w *writer) edit(obj client.Object) {
	name, fresh := obj.GetName(), obj.GetUID() == ""
	fixed, value := strings.HasPrefix(name, pinned), strconv.Itoa(int(w.serial))
	policy := obj.GetLabels()[policyLabel]
	switch {
	case name == pinned+"-needed":
		policy = "none"
	case fixed:
		policy = pinned
	case obj.GetNamespace() == "":
		policy = rolesPolicy
	case fresh || w.random.IntN(5) == 0:
		policy = slices.Concat(groups, groups, []string{"none"})[w.random.IntN(2*len(groups)+1)]
	}
	obj.SetLabels(with(obj.GetLabels(), policyLabel, policy))

	switch obj := obj.(type) {
	case *corev1.ConfigMap:
		obj.Data = map[string]string{"value": value, "key" + value: "goes with the next edit"}
	case *rbacv1.ClusterRole:
		obj.Rules = []rbacv1.PolicyRule{harness.Allow("example.com", "things"+value, "get")}
	case *appsv1.Deployment:
		replicas, needs := w.random.Int32N(4), fmt.Sprint("config", w.random.IntN(configMaps))
		if fixed {
			replicas, needs = 3, pinned+"-needed"
		}
		if fresh || w.random.IntN(4) == 0 {
			obj.Spec = ns.Deployment(name, replicas).Spec
			source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: needs}}
			obj.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: source}}}
		}
		obj.Spec.Replicas = &replicas
	default:
		*specOf(obj) = w.policy(name)
	}
}

func (w *writer) policy(name string) policyv1alpha1.PropagationSpec {
	policy := harness.PolicyFor(ns.ConfigMap("", ""), ns.Deployment("", 0))
	if name == rolesPolicy {
		policy = harness.PolicyFor(harness.ClusterRole(""))
	}
	var clusters []string
	chosen, divided := 1+w.random.IntN(1<<len(clusterNames)-1), w.random.IntN(2) == 0
	for i, cluster := range clusterNames {
		switch {
		case name == pinned:
			policy.Weight(cluster, 1)
		case chosen&(1<<i) == 0:
			continue
		case divided:
			policy.Weight(cluster, 1+w.random.Int64N(3))
		}
		clusters = append(clusters, cluster)
	}
	spec := policy.Labelled(policyLabel, name).On(clusters...).Namespaced().Spec
	spec.PropagateDeps = name == pinned || w.random.IntN(2) == 0
	return spec
}

func with(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}
