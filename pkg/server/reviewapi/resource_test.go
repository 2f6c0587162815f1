package reviewapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/request"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
)

func post(resource Resource, body string) *httptest.ResponseRecorder {
	ctx := request.WithUser(context.Background(), &user.DefaultInfo{Name: "ann"})
	response := httptest.NewRecorder()
	resource.serve(authorizerfactory.NewAlwaysDenyAuthorizer(), response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body)))
	return response
}

func TestRequests(t *testing.T) {
	resource := NewResource(reviewv1alpha1.Explanations, reviewv1alpha1.ExplanationKind, Limits{Bytes: 100, Concurrent: 1},
		func(_ context.Context, caller *authz.Caller, asked *reviewv1alpha1.Explanation) error {
			if asked.Spec.Resource.Name == "private" {
				return caller.Forbidden("get", schema.GroupResource{Resource: "secrets"}, "shop", "private")
			}
			asked.Status.Message = "hello " + caller.User.GetName()
			return nil
		})
	for _, test := range []struct {
		body string
		code int
		text string
	}{
		{`{}`, http.StatusCreated, `"kind":"Explanation"`},
		{`{"apiVersion": "review.flotilla.dev/v1alpha1", "kind": "Explanation"}`, http.StatusCreated, "hello ann"},
		{`{"spec": {"resource": {"name": "private"}}}`, http.StatusForbidden, `cannot get resource \"secrets\"`},
		{`{"apiVersion": "v1", "kind": "Pod"}`, http.StatusBadRequest, "takes the kind Explanation"},
		{`{"spec": {"clusters": []}}`, http.StatusBadRequest, `unknown field \"clusters\"`},
		{`{"spec":`, http.StatusBadRequest, "cannot read the Explanation"},
		{strings.Repeat(" ", 99) + "{}", http.StatusRequestEntityTooLarge, "100 bytes"},
	} {
		if got := post(resource, test.body); got.Code != test.code || !strings.Contains(got.Body.String(), test.text) {
			t.Errorf("%s: got %d %s, want %d with %s", test.body, got.Code, got.Body, test.code, test.text)
		}
	}
}

func TestARequestPastTheLimitIsToldToComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		resource := NewResource(reviewv1alpha1.Explanations, reviewv1alpha1.ExplanationKind, Limits{Bytes: 100, Concurrent: 1},
			func(context.Context, *authz.Caller, *reviewv1alpha1.Explanation) error {
				<-release
				return nil
			})
		go post(resource, "{}")
		synctest.Wait()
		if got := post(resource, "{}"); got.Code != http.StatusTooManyRequests || got.Header().Get("Retry-After") == "" {
			t.Errorf("got %d with %v", got.Code, got.Header())
		}
		close(release)
		if got := post(resource, "{}"); got.Code != http.StatusCreated {
			t.Errorf("got %d once the turn was free", got.Code)
		}
	})
}
