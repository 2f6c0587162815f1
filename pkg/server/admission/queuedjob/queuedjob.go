package queuedjob

import (
	"context"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

type plugin struct {
	*admission.Handler
	live  client.Reader
	kinds map[schema.GroupKind]schema.GroupVersionKind
}

// New returns the plugin. training says whether the hub has the kinds of training job.
func New(live client.Reader, training bool) admission.Interface {
	return plugin{Handler: admission.NewHandler(admission.Create, admission.Update), live: live, kinds: jobs.Kinds(training)}
}

// metadata returns nil for a request that is not about a job. stored is nil for a creation.
func (p plugin) metadata(a admission.Attributes) (sent, stored metav1.Object) {
	if p.kinds[a.GetKind().GroupKind()] != a.GetKind() {
		return nil, nil
	}
	sent, _ = a.GetObject().(metav1.Object)
	if a.GetOperation() == admission.Update {
		stored, _ = a.GetOldObject().(metav1.Object)
	}
	return sent, stored
}

func byHub(a admission.Attributes) bool {
	return a.GetUserInfo() != nil && a.GetUserInfo().GetName() == user.APIServerUser
}

// Admit implements admission.MutationInterface.
func (p plugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	sent, stored := p.metadata(a)
	switch {
	case sent == nil:
		return nil
	case stored == nil:
		return edit(a, o, func(job, _ *jobs.Job) error { return p.create(ctx, a, job) })
	case byHub(a):
		return keepFieldManagers(a, o, sent, stored)
	}
	keep(sent, stored, flotillav1alpha1.QueuedAnnotation, jobs.RunAnnotation)
	switch {
	case a.GetSubresource() != "":
		// A Job's labels can be written with its status, but it neither joins nor leaves the queue that way.
		if queueing.Queued(stored) {
			sent.SetLabels(stored.GetLabels())
		}
	case queueing.Queued(stored):
		return edit(a, o, func(job, old *jobs.Job) error { return p.update(ctx, a, job, old) })
	case stored.GetLabels()[kueue.QueueLabel] == "" && sent.GetLabels()[kueue.QueueLabel] != "":
		return edit(a, o, func(job, old *jobs.Job) error { return p.join(ctx, a, job, old) })
	}
	return nil
}

func (p plugin) create(ctx context.Context, a admission.Attributes, job *jobs.Job) error {
	// It may be a copy of one that runs.
	job.Restore()
	queueing.Mark(job, false)
	if eligible, err := p.eligible(ctx, a, job); err != nil || !eligible {
		return err
	}
	if err := queued.SetDefaultQueue(ctx, p.live, a.GetNamespace(), job); err != nil {
		return apierrors.NewInternalError(err)
	}
	if job.Queue() != "" {
		queueing.Mark(job, true)
		job.Suspend(true)
	}
	return nil
}

// join queues an existing job that has been given the label.
func (p plugin) join(ctx context.Context, a admission.Attributes, job, old *jobs.Job) error {
	if eligible, err := p.eligible(ctx, a, job); err != nil || !eligible {
		return err
	}
	if !old.Suspended() {
		return admission.NewForbidden(a, field.Forbidden(labelPath(kueue.QueueLabel), "can be added only to a job that is suspended"))
	}
	queueing.Mark(job, true)
	job.Suspend(true)
	return nil
}

// update keeps what the queue has written in a job, so that its manifest can be applied again at any time.
func (p plugin) update(ctx context.Context, a admission.Attributes, job, old *jobs.Job) error {
	if job.Queue() == "" && old.Queue() == kueue.DefaultQueue {
		if !old.Waiting() {
			job.SetLabels(labels.Merge(job.GetLabels(), labels.Set{kueue.QueueLabel: kueue.DefaultQueue}))
		} else if err := queued.SetDefaultQueue(ctx, p.live, a.GetNamespace(), job); err != nil {
			return apierrors.NewInternalError(err)
		}
	}
	if job.Queue() == "" && old.Waiting() {
		queueing.Mark(job, false)
		return nil
	}
	if job.Suspended() != old.Suspended() {
		job.Suspend(old.Suspended())
		warning.AddWarning(ctx, "", fmt.Sprintf("%s is ignored, because the queue starts and stops this job. To hold it, set spec.active to false in the Workload %s",
			job.SuspendField(), workload.Name(a.GetKind().GroupKind(), job.GetName())))
	}
	return job.Reapply()
}

// keepFieldManagers keeps the hub from becoming the manager of the fields that it changes to start or stop a job. A server-side
// apply of the job's manifest would conflict with it.
func keepFieldManagers(a admission.Attributes, o admission.ObjectInterfaces, sent, stored metav1.Object) error {
	if a.GetSubresource() != "" || !queueing.Queued(stored) {
		return nil
	}
	job, old, err := read(a, o)
	if err != nil {
		return err
	}
	if job.Suspended() != old.Suspended() || job.Waiting() != old.Waiting() {
		sent.SetManagedFields(stored.GetManagedFields())
	}
	return nil
}

// eligible reports whether the hub's queue may take a job.
func (p plugin) eligible(ctx context.Context, a admission.Attributes, job *jobs.Job) (bool, error) {
	if object.ReservedNamespace(a.GetNamespace()) || job.Foreign() {
		return false, nil
	}
	owner := metav1.GetControllerOfNoCopy(job)
	if owner == nil {
		return true, nil
	}
	kind, queueable := p.kinds[schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()]
	if !queueable || owner.Name == "" {
		return true, nil
	}
	parent := &metav1.PartialObjectMetadata{}
	parent.SetGroupVersionKind(kind)
	if err := p.live.Get(ctx, client.ObjectKey{Namespace: a.GetNamespace(), Name: owner.Name}, parent); client.IgnoreNotFound(err) != nil {
		return false, apierrors.NewInternalError(fmt.Errorf("reading the job's controller: %w", err))
	}
	return parent.UID != owner.UID || !queueing.Queued(parent), nil
}

// keep gives annotations their stored values, or none.
func keep(sent, stored metav1.Object, keys ...string) {
	annotations := maps.Clone(sent.GetAnnotations())
	for _, key := range keys {
		if value, set := stored.GetAnnotations()[key]; set {
			annotations = labels.Merge(annotations, labels.Set{key: value})
		} else {
			delete(annotations, key)
		}
	}
	sent.SetAnnotations(annotations)
}
