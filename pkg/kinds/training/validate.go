package training

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// MaxReplicas is the most replicas that a job may have, over all its roles.
const MaxReplicas = 2000

// Validate returns what is wrong with a job. Of the pod templates it checks only what the life cycle relies on.
func Validate(job *Job) field.ErrorList {
	var errs field.ErrorList
	for _, problem := range validation.IsDNS1035Label(job.Name) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), job.Name, problem))
	}
	errs = append(errs, validateRunPolicy(&job.RunPolicy)...)
	path := job.Kind.specsPath()
	if len(job.specs) == 0 {
		return append(errs, field.Required(path, "a job needs at least one replica type"))
	}
	for _, key := range slices.Sorted(maps.Keys(job.specs)) {
		switch role := job.Role(job.Kind.canonical(key)); {
		case role == nil:
			errs = append(errs, field.NotSupported(path.Key(string(key)), key, job.Kind.types))
		case role.Key != string(key):
			errs = append(errs, field.Invalid(path.Key(string(key)), key, fmt.Sprintf("is the same replica type as %q", role.Key)))
		default:
			errs = append(errs, validateRole(job, role)...)
		}
	}
	if job.framework.successRule(job).role == nil {
		errs = append(errs, field.Required(path, "no replica can decide the job's success: it needs a Worker, or a replica that leads the workers"))
	}
	if size := job.Size(); size > MaxReplicas {
		return append(errs, field.Invalid(path, size, fmt.Sprintf("a job may have at most %d replicas in all", MaxReplicas)))
	}
	return append(errs, job.framework.validate(job)...)
}

func (k *Kind) specsPath() *field.Path { return field.NewPath("spec", k.ReplicaSpecsField) }

// Path is where the role is in its job.
func (j *Job) Path(role *Role) *field.Path { return j.Kind.specsPath().Key(role.Key) }

func validateRole(job *Job, role *Role) field.ErrorList {
	path := job.Path(role)
	errs := apivalidation.ValidateNonnegativeField(int64(role.Replicas), path.Child("replicas"))
	errs = append(errs, oneOf(path.Child("restartPolicy"), role.RestartPolicy,
		kubeflowv1.RestartNever, kubeflowv1.RestartOnFailure, kubeflowv1.RestartAlways, kubeflowv1.RestartExitCode)...)
	const limit = validation.DNS1035LabelMaxLength
	if last := job.ReplicaName(Replica{role, int(role.Replicas) - 1}); role.Replicas > 0 && len(last) > limit {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), job.Name,
			fmt.Sprintf("the name of pod and Service %q would be longer than %d characters", last, limit)))
	}
	path = path.Child("template", "spec")
	if job.Kind.mainContainer(&role.Template.Spec) == nil {
		errs = append(errs, field.Required(path.Child("containers"), fmt.Sprintf("one container must be named %q", job.Kind.container)))
	}
	errs = append(errs, validateImages(path.Child("initContainers"), role.Template.Spec.InitContainers)...)
	return append(errs, validateImages(path.Child("containers"), role.Template.Spec.Containers)...)
}

func validateImages(path *field.Path, containers []corev1.Container) field.ErrorList {
	var errs field.ErrorList
	for i := range containers {
		if containers[i].Image == "" {
			errs = append(errs, field.Required(path.Index(i).Child("image"), ""))
		}
	}
	return errs
}

func validateRunPolicy(policy *kubeflowv1.RunPolicy) field.ErrorList {
	path := field.NewPath("spec", "runPolicy")
	return slices.Concat(
		oneOf(path.Child("cleanPodPolicy"), cleanPodPolicy(policy), kubeflowv1.CleanAll, kubeflowv1.CleanRunning, kubeflowv1.CleanNone),
		apivalidation.ValidateNonnegativeField(int64(ptr.Deref(policy.TTLSecondsAfterFinished, 0)), path.Child("ttlSecondsAfterFinished")),
		apivalidation.ValidateNonnegativeField(ptr.Deref(policy.ActiveDeadlineSeconds, 0), path.Child("activeDeadlineSeconds")),
		apivalidation.ValidateNonnegativeField(int64(ptr.Deref(policy.BackoffLimit, 0)), path.Child("backoffLimit")),
		oneOf(path.Child("managedBy"), ptr.Deref(policy.ManagedBy, ManagedByOperator), ManagedByOperator, ManagedByMultiKueue),
	)
}

func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}
