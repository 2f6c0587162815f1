package reviewapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
)

// patience is how long a request waits for its turn before it is told to come back.
const patience = 2 * time.Second

// Limits bound what the requests for one resource may cost.
type Limits struct {
	// Bytes is the size of the largest request.
	Bytes int64
	// Concurrent is how many are answered at once.
	Concurrent int
}

// Resource is one kind of question, with the function that answers it.
type Resource struct {
	name, kind string
	limits     Limits
	turns      chan struct{}
	answer     func(ctx context.Context, caller *authz.Caller, body []byte) (any, error)
}

// question is a pointer to a struct that embeds metav1.TypeMeta.
type question[T any] interface {
	*T
	GetObjectKind() schema.ObjectKind
}

// NewResource returns a create-only resource. answer fills in the object, which is then sent back. Its errors reach
// the caller, with their code if they are those of k8s.io/apimachinery/pkg/api/errors.
func NewResource[T any, P question[T]](name, kind string, limits Limits, answer func(context.Context, *authz.Caller, P) error) Resource {
	gvk := reviewv1alpha1.GroupVersion.WithKind(kind)
	return Resource{
		name: name, kind: kind, limits: limits, turns: make(chan struct{}, limits.Concurrent),
		answer: func(ctx context.Context, caller *authz.Caller, body []byte) (any, error) {
			asked := P(new(T))
			decoder := json.NewDecoder(bytes.NewReader(body))
			// To pass over a field would be to answer another question.
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(asked); err != nil {
				return nil, apierrors.NewBadRequest(fmt.Sprintf("cannot read the %s: %v", kind, err))
			}
			if got := asked.GetObjectKind().GroupVersionKind(); !got.Empty() && got != gvk {
				return nil, apierrors.NewBadRequest(fmt.Sprintf("%s takes the kind %s of %s", name, kind, reviewv1alpha1.GroupVersion))
			}
			asked.GetObjectKind().SetGroupVersionKind(gvk)
			return asked, answer(ctx, caller, asked)
		},
	}
}

func (r Resource) serve(rights authorizer.UnconditionalAuthorizer, w http.ResponseWriter, req *http.Request) {
	answer, err := r.respond(rights, w, req)
	if err != nil {
		responsewriters.ErrorNegotiated(err, scheme.Codecs, metav1.Unversioned, w, req)
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(http.StatusCreated)
	// Only a caller that has left makes this fail.
	_, _ = w.Write(answer)
}

// respond holds a turn only while it computes, so that a slow client keeps nobody waiting.
func (r Resource) respond(rights authorizer.UnconditionalAuthorizer, w http.ResponseWriter, req *http.Request) ([]byte, error) {
	ctx := req.Context()
	who, known := request.UserFrom(ctx)
	if !known {
		return nil, apierrors.NewUnauthorized("the request has no user")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, r.limits.Bytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("the limit for %s is %d bytes", r.name, r.limits.Bytes))
	} else if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("cannot read the request: %v", err))
	}
	select {
	case r.turns <- struct{}{}:
		defer func() { <-r.turns }()
	case <-time.After(patience):
		return nil, apierrors.NewTooManyRequests(fmt.Sprintf("the hub answers at most %d %s at once", r.limits.Concurrent, r.name), 1)
	}
	answer, err := r.answer(ctx, authz.NewCaller(who, rights), body)
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}
