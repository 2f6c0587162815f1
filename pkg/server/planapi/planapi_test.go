package planapi

import (
	"context"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
)

func admin() *authz.Caller {
	return authz.NewCaller(&user.DefaultInfo{Name: "ann"}, authorizerfactory.NewAlwaysAllowAuthorizer())
}

func TestTooManyObjectsAreRefused(t *testing.T) {
	asked := &reviewv1alpha1.Plan{Spec: reviewv1alpha1.PlanSpec{Objects: make([]runtime.RawExtension, maxObjects), WithoutClusters: []string{"east"}}}
	err := Answer(t.Context(), nil, nil, admin(), asked)
	if !apierrors.IsRequestEntityTooLargeError(err) || !strings.Contains(err.Error(), "at most 2000 objects and clusters, and this one has 2001") {
		t.Errorf("got %v", err)
	}
}

func TestAPlanRunsOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled := &rest.Config{Host: "http://127.0.0.1", Dial: func(context.Context, string, string) (net.Conn, error) {
			<-t.Context().Done()
			return nil, t.Context().Err()
		}}
		err := Answer(t.Context(), nil, stalled, admin(), &reviewv1alpha1.Plan{Spec: reviewv1alpha1.PlanSpec{WithoutClusters: []string{"east"}}})
		if !apierrors.IsTimeout(err) || !strings.Contains(err.Error(), "not ready in 50s; plan a smaller change") {
			t.Errorf("got %v", err)
		}
	})
}

func TestObjectsPastTheSizeOfAnAnswerAreCounted(t *testing.T) {
	r, bytesLeft := &request{caller: admin()}, 2500
	for _, name := range []string{"a", "b", "c", "d"} {
		r.add(t.Context(), &plan.Outcome{Key: object.Key{Name: name}, Assigned: true, Problem: strings.Repeat("x", 1000)}, nil, &bytesLeft)
	}
	if len(r.status.Objects) != 2 || r.status.Omitted != 2 {
		t.Errorf("%d objects are shown and %d counted, want 2 of each", len(r.status.Objects), r.status.Omitted)
	}
}
