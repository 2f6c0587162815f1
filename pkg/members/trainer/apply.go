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

// jobSync applies one plan for one job.
type jobSync struct {
	*controller
	key    cache.ObjectName
	object *unstructured.Unstructured
	job    *training.Job
	state  *jobState
}

func (p *jobSync) apply(ctx context.Context, plan training.Plan) error {
	if !plan.Wake.IsZero() {
		p.queue.AddAfter(p.key, time.Until(plan.Wake))
	}
	if len(plan.CreatePods)+len(plan.CreateServices) == 0 {
		p.state.creation = backOff{}
	} else if p.inBackOff(p.state.creation) {
		plan.CreatePods, plan.CreateServices = nil, nil
	}
	// The failed pod stays meanwhile, with its log.
	plan.RestartPods = slices.DeleteFunc(plan.RestartPods, func(pod *corev1.Pod) bool { return p.inBackOff(p.state.restarts[pod.Name]) })

	// Either request proves that the plan is for the job as it is now: not since ended, suspended or deleted.
	if !equality.Semantic.DeepEqual(plan.Status, p.job.Status) {
		if err := p.writeStatus(ctx, plan.Status); err != nil {
			return err
		}
	} else if plan.Acts() {
		live, err := p.client.Namespace(p.key.Namespace).Get(ctx, p.key.Name, metav1.GetOptions{})
		if err != nil || live.GetResourceVersion() != p.object.GetResourceVersion() {
			return err
		}
	}
	p.recordEvents(plan.Events)

	if plan.DeleteJob {
		return p.client.Namespace(p.key.Namespace).Delete(ctx, p.key.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: new(p.object.GetUID()), ResourceVersion: new(p.object.GetResourceVersion())},
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	}
	pods := dependents[*corev1.Pod]{p, "Pod", "pod", p.core.Pods(p.key.Namespace), &p.state.pods}
	services := dependents[*corev1.Service]{p, "Service", "service", p.core.Services(p.key.Namespace), &p.state.services}
	err := errors.Join(pods.delete(ctx, slices.Concat(plan.DeletePods, plan.RestartPods)), services.delete(ctx, plan.DeleteServices))
	for _, pod := range plan.RestartPods {
		if p.state.pods.deleted.Has(pod.UID) {
			p.state.restarts[pod.Name] = p.state.restarts[pod.Name].next(time.Now())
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
			p.state.creation = p.state.creation.next(time.Now())
			p.queue.AddAfter(p.key, p.state.creation.wait)
		}
	}
	return err
}

// inBackOff reports whether a back-off still lasts, and then asks for a sync at its end.
func (p *jobSync) inBackOff(b backOff) bool {
	left := time.Until(b.until)
	if left > 0 {
		p.queue.AddAfter(p.key, left)
	}
	return left > 0
}

func (p *jobSync) writeStatus(ctx context.Context, status kubeflowv1.JobStatus) (err error) {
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
	p.state.job.stored(updated)
	return nil
}

// recordEvents records the Events that the last plan did not have. Those about a state come with every plan while it lasts.
func (p *jobSync) recordEvents(events []training.Event) {
	for _, event := range events {
		if !slices.Contains(p.state.recorded, event) {
			p.recorder.Event(p.object, event.Type, event.Reason, event.Message)
		}
	}
	p.state.recorded = events
}
