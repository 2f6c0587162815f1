package training

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"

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

// checkTemplates has Kubernetes validate each pod template, which the schema takes as it comes. Otherwise the first
// rejection would be a member's, after the job had waited for its quota.
func (p plugin) checkTemplates(ctx context.Context, job *training.Job, obj *unstructured.Unstructured) (field.ErrorList, error) {
	var problems field.ErrorList
	for i, role := range job.Roles {
		path := job.Path(&job.Roles[i]).Child("template")
		written, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", job.Kind.ReplicaSpecsField, role.Key, "template")
		warnOfUnknownFields(ctx, path, written)

		trial := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, GenerateName: "trial-"}, Template: role.Template}
		// The replica's policy replaces the template's.
		trial.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
		var rejection *apierrors.StatusError
		switch err := p.hub.Create(ctx, trial, client.DryRunAll); {
		case apierrors.IsInvalid(err) && errors.As(err, &rejection) && rejection.ErrStatus.Details != nil:
			for _, cause := range rejection.ErrStatus.Details.Causes {
				// A policy about PodTemplates is not one about jobs.
				if rest, ours := strings.CutPrefix(cause.Field, "template"); ours {
					fault := field.ErrorType(cause.Type)
					problems = append(problems, &field.Error{
						Type: fault, Field: path.String() + rest, BadValue: field.OmitValueType{},
						Detail: strings.TrimPrefix(strings.TrimPrefix(cause.Message, fault.String()), ": "),
					})
				}
			}
		case err != nil && !apierrors.IsForbidden(err) && !apierrors.IsBadRequest(err):
			return nil, fmt.Errorf("checking %s: %w", path, err)
		}
	}
	return problems, nil
}

// warnOfUnknownFields does not reject, since a member may be newer than the hub.
func warnOfUnknownFields(ctx context.Context, path *field.Path, template any) {
	raw, _ := json.Marshal(template) // It came from JSON.
	unknown, _ := strictjson.UnmarshalStrict(raw, &corev1.PodTemplateSpec{}, strictjson.DisallowUnknownFields)
	for _, err := range unknown[:min(len(unknown), maxProblems)] {
		warning.AddWarning(ctx, "", fmt.Sprintf("%s: %v", path, err))
	}
}
