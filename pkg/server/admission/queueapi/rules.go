package queueapi

import (
	"encoding/json"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/server/conversion"
)

// maxProblems keeps a rejection readable.
const maxProblems = 20

var specPath, statusPath = field.NewPath("spec"), field.NewPath("status")

type problem struct {
	cause *field.Error
	// ofSchema marks a rule that Kueue has in its schema. Clients know those as Invalid, and the others as Forbidden.
	ofSchema bool
}

type problems []problem

func (p problems) rejection(kind schema.GroupKind, resource schema.GroupResource, name string) error {
	var causes, ofSchema field.ErrorList
	for _, problem := range p {
		if causes = append(causes, problem.cause); problem.ofSchema {
			ofSchema = append(ofSchema, problem.cause)
		}
	}
	if len(ofSchema) > 0 {
		return apierrors.NewInvalid(kind, name, ofSchema[:min(len(ofSchema), maxProblems)])
	}
	return apierrors.NewForbidden(resource, name, causes[:min(len(causes), maxProblems)].ToAggregate())
}

// validator collects the problems of one object.
type validator struct {
	// sent is the object in the version of the request. Rules get it in the stored one.
	sent  *unstructured.Unstructured
	found problems
}

func (r *validator) isV1beta1() bool { return r.sent.GetAPIVersion() == v1beta1.GroupVersion.String() }

func (r *validator) add(ofSchema bool, causes ...*field.Error) {
	for _, cause := range causes {
		r.found = append(r.found, problem{cause, ofSchema})
	}
}

func (r *validator) invalid(causes ...*field.Error) { r.add(true, causes...) }
func (r *validator) forbid(causes ...*field.Error)  { r.add(false, causes...) }

// malformed turns the messages of one of apimachinery's checks into errors.
func malformed(path *field.Path, value string, messages []string) field.ErrorList {
	var causes field.ErrorList
	for _, message := range messages {
		causes = append(causes, field.Invalid(path, value, message))
	}
	return causes
}

// rules are those of one kind. Each is optional.
type rules[T any] struct {
	// spec and status validate the part that a request writes.
	spec, status func(*validator, *T)
	// change validates an update.
	change func(r *validator, obj, old *T)
}

func (k rules[T]) check(w write) problems {
	now := validator{sent: w.obj}
	obj := k.validate(&now, w.status)
	if w.old == nil {
		return now.found
	}
	before := validator{sent: w.old}
	var old *T
	if len(now.found) == 0 {
		old = decode[T](&before)
	} else {
		old = k.validate(&before, w.status)
	}

	// An existing problem is no reason to reject, or such an object could be neither fixed nor finished.
	known := sets.New[string]()
	for _, problem := range before.found {
		known.Insert(problem.cause.Error())
	}
	update := validator{sent: w.obj, found: slices.DeleteFunc(now.found, func(p problem) bool { return known.Has(p.cause.Error()) })}
	if k.change != nil && obj != nil && old != nil {
		k.change(&update, obj, old)
	}
	return update.found
}

func (k rules[T]) validate(r *validator, status bool) *T {
	rule := k.spec
	if status {
		rule = k.status
	}
	obj := decode[T](r)
	if obj != nil && rule != nil {
		rule(r, obj)
	}
	return obj
}

// decode reads the object as a typed client of the stored version will, less its metadata. It returns nil and says why
// if that fails: one such object would stop every list and watch of its kind.
func decode[T any](r *validator) *T {
	content := maps.Clone(r.sent.Object)
	delete(content, "metadata")
	if !checkQuantities(r, content) {
		return nil
	}
	raw, err := json.Marshal(content)
	if err == nil && r.isV1beta1() {
		raw, err = conversion.Convert(raw, kueue.GroupVersion.String())
	}
	obj := new(T)
	if err == nil {
		err = kjson.Unmarshal(raw, obj)
	}
	if err != nil {
		r.forbid(undecodable(content, goTypes()[r.sent.GroupVersionKind()], err))
		return nil
	}
	return obj
}
