package apiserver

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
)

// explainEtcdErrors gives etcd's rejections a status and words of their own. The API server would report them as its own faults.
func explainEtcdErrors(next storeOpener) storeOpener {
	return func(r storeRequest) (storage.Interface, factory.DestroyFunc, error) {
		store, destroy, err := next(r)
		return explainingStore{store}, destroy, err
	}
}

type explainingStore struct{ storage.Interface }

func (s explainingStore) Create(ctx context.Context, key string, obj, out runtime.Object, ttl uint64) error {
	return explain(s.Interface.Create(ctx, key, obj, out, ttl))
}

func (s explainingStore) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	return explain(s.Interface.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, update, cached))
}

// unsendable is what etcd's client says of a request that is far too large.
const unsendable = "trying to send message larger than max"

func explain(err error) error {
	switch exhausted := status.Code(err) == codes.ResourceExhausted; {
	case errors.Is(err, rpctypes.ErrRequestTooLarge), exhausted && strings.Contains(err.Error(), unsendable):
		return tooLarge{apierrors.NewRequestEntityTooLargeError("the object is larger than etcd stores, which is 1.5 MiB unless an external one allows more")}
	case exhausted:
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInsufficientStorage, Reason: "InsufficientStorage", Message: status.Convert(err).Message(),
		}}
	}
	return err
}

type tooLarge struct{ *apierrors.StatusError }

// GRPCStatus is how the API server knows to try again without the object's managed fields.
func (tooLarge) GRPCStatus() *status.Status { return status.New(codes.ResourceExhausted, unsendable) }
