package training

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
)

// maxProblems bounds the length of a rejection.
const maxProblems = 20

type plugin struct {
	*admission.Handler
	hub client.Writer
}

// New returns the plugin. It makes only dry runs with hub.
func New(hub client.Writer) admission.Interface {
	return plugin{Handler: admission.NewHandler(admission.Create, admission.Update), hub: hub}
}

// Validate implements admission.ValidationInterface.
func (p plugin) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	obj, custom := a.GetObject().(*unstructured.Unstructured)
	if !custom || a.GetSubresource() != "" || training.KindOf(a.GetKind().GroupKind()) == nil {
		return nil
	}
	old, _ := a.GetOldObject().(*unstructured.Unstructured)
	if old != nil && reflect.DeepEqual(old.Object["spec"], obj.Object["spec"]) {
		// A job that was stored under other rules can still be relabelled and deleted.
		return nil
	}
	job, err := training.Read(obj)
	if err != nil {
		return admission.NewForbidden(a, err)
	}
	problems := append(training.Validate(job), changedManager(job, old)...)
	if len(problems) == 0 {
		if problems, err = p.checkTemplates(ctx, job, obj); err != nil {
			return err
		}
	}
	if len(problems) > 0 {
		return admission.NewForbidden(a, problems[:min(len(problems), maxProblems)].ToAggregate())
	}
	if job.RunPolicy.SchedulingPolicy != nil && old == nil {
		warning.AddWarning(ctx, "", "spec.runPolicy.schedulingPolicy: Flotilla's controller uses no gang scheduler; "+
			"only priorityClass has an effect, on the job's place in the queue")
	}
	return nil
}

func changedManager(job *training.Job, old *unstructured.Unstructured) field.ErrorList {
	if old == nil {
		return nil
	}
	before, _, _ := unstructured.NestedString(old.Object, "spec", "runPolicy", "managedBy")
	if now := ptr.Deref(job.RunPolicy.ManagedBy, ""); now != before {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "runPolicy", "managedBy"), now, "field is immutable")}
	}
	return nil
}
