package queuedjob

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
)

// read returns the job that was sent and, for an update, the stored one. A custom resource is the request's own
// object. A built-in kind arrives as Kubernetes' internal type, and is returned as a copy.
func read(a admission.Attributes, o admission.ObjectInterfaces) (job, old *jobs.Job, err error) {
	if job, err = toJob(a, o, a.GetObject()); err == nil && a.GetOperation() == admission.Update {
		old, err = toJob(a, o, a.GetOldObject())
	}
	return job, old, err
}

func toJob(a admission.Attributes, o admission.ObjectInterfaces, obj runtime.Object) (*jobs.Job, error) {
	if custom, ok := obj.(*unstructured.Unstructured); ok {
		return jobs.Of(custom), nil
	}
	versioned, err := o.GetObjectConvertor().ConvertToVersion(obj, a.GetKind().GroupVersion())
	if err != nil {
		return nil, fmt.Errorf("converting the job: %w", err)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(versioned)
	if err != nil {
		return nil, fmt.Errorf("converting the job: %w", err)
	}
	return jobs.Of(&unstructured.Unstructured{Object: content}), nil
}

// edit lets change alter the job that was sent.
func edit(a admission.Attributes, o admission.ObjectInterfaces, change func(job, old *jobs.Job) error) error {
	job, old, err := read(a, o)
	if err != nil {
		return err
	}
	if _, custom := a.GetObject().(*unstructured.Unstructured); custom {
		return change(job, old)
	}
	before := job.DeepCopy()
	if err := change(job, old); err != nil || equality.Semantic.DeepEqual(before.Object, job.Object) {
		return err
	}
	versioned, err := o.GetObjectCreater().New(a.GetKind())
	if err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(job.Object, versioned); err != nil {
		return fmt.Errorf("converting the job back: %w", err)
	}
	// They are compared as bytes, so another encoding would make a write of an update that changes nothing.
	versioned.(metav1.Object).SetManagedFields(a.GetObject().(metav1.Object).GetManagedFields())
	return o.GetObjectConvertor().Convert(versioned, a.GetObject(), nil)
}
