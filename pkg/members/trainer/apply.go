package trainer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
)

// pass carries out one plan for one job.
type pass struct {
	*controller
	key    cache.ObjectName
	object *unstructured.Unstructured
	job    *training.Job
	memory *memory
}

func (p *pass) carryOut(ctx context.Context, plan training.Plan) error {
	if !plan.Wake.IsZero() {
		p.queue.AddAfter(p.key, time.Until(plan.Wake))
	}
	if len(plan.CreatePods)+len(plan.CreateServices) == 0 {
		p.memory.creation = backOff{}
	} else if p.waitsOut(p.memory.creation) {
		plan.CreatePods, plan.CreateServices = nil, nil
	}
	// The failed pod stays meanwhile, with its log.
	plan.RestartPods = slices.DeleteFunc(plan.RestartPods, func(pod *corev1.Pod) bool { return p.waitsOut(p.memory.restarts[pod.Name]) })

	// Either request proves that the plan is for the job as it is now: not since ended, suspended or deleted.
	if !equality.Semantic.DeepEqual(plan.Status, p.job.Status) {
		if err := p.store(ctx, plan.Status); err != nil {
			return err
		}
	} else if plan.Acts() {
		live, err := p.client.Namespace(p.key.Namespace).Get(ctx, p.key.Name, metav1.GetOptions{})
		if err != nil || live.GetResourceVersion() != p.object.GetResourceVersion() {
			return err
		}
	}
	p.say(plan.Events)

	if plan.DeleteJob {
		return p.client.Namespace(p.key.Namespace).Delete(ctx, p.key.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: new(p.object.GetUID()), ResourceVersion: new(p.object.GetResourceVersion())},
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	}
	pods := dependents[*corev1.Pod]{p, "Pod", "pod", p.core.Pods(p.key.Namespace), &p.memory.pods}
	services := dependents[*corev1.Service]{p, "Service", "service", p.core.Services(p.key.Namespace), &p.memory.services}
	err := errors.Join(pods.delete(ctx, slices.Concat(plan.DeletePods, plan.RestartPods)), services.delete(ctx, plan.DeleteServices))
	for _, pod := range plan.RestartPods {
		if p.memory.pods.deleted.Has(pod.UID) {
			p.memory.restarts[pod.Name] = p.memory.restarts[pod.Name].next(time.Now())
		}
	}
	if len(plan.CreatePods)+len(plan.CreateServices) > 0 {
		// Services go first, so that a pod finds its peers' names when it starts.
		builder := training.NewBuilder(p.job, p.ClusterDomain)
		first := services.create(ctx, plan.CreateServices, builder.Service)
		second := pods.create(ctx, plan.CreatePods, builder.Pod)
		switch {
		case first.full() || second.full():
			p.queue.AddAfter(p.key, settleTime)
		case first.err != nil || second.err != nil:
			p.memory.creation = p.memory.creation.next(time.Now())
			p.queue.AddAfter(p.key, p.memory.creation.wait)
		}
	}
	return err
}

// waitsOut reports whether a back-off still lasts, and then asks for a pass at its end.
func (p *pass) waitsOut(b backOff) bool {
	left := time.Until(b.until)
	if left > 0 {
		p.queue.AddAfter(p.key, left)
	}
	return left > 0
}

func (p *pass) store(ctx context.Context, status kubeflowv1.JobStatus) (err error) {
	updated := p.object.DeepCopy()
	if updated.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
		return err
	}
	if updated, err = p.client.Namespace(p.key.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{}); err != nil {
		if !superseded(err) {
			p.fail(ctx, "write the status of "+p.kind.Resource, err)
		}
		return fmt.Errorf("writing the status: %w", err)
	}
	p.object = updated
	p.memory.job.stored(updated)
	return nil
}

// say records the Events that the last plan did not have. Those about a state come with every plan while it lasts.
func (p *pass) say(events []training.Event) {
	for _, event := range events {
		if !slices.Contains(p.memory.said, event) {
			p.recorder.Event(p.object, event.Type, event.Reason, event.Message)
		}
	}
	p.memory.said = events
}
