package reviewapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// allowed holds actions as "verb resource namespace/name".
type allowed map[string]bool

func (rights allowed) Authorize(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
	if rights[a.GetVerb()+" "+a.GetResource()+" "+a.GetNamespace()+"/"+a.GetName()] {
		return authorizer.DecisionAllow, "", nil
	}
	return authorizer.DecisionNoOpinion, "", nil
}

func post(resource Resource, body string) *httptest.ResponseRecorder {
	ctx := request.WithUser(context.Background(), &user.DefaultInfo{Name: "ann"})
	response := httptest.NewRecorder()
	resource.serve(allowed{}, response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body)))
	return response
}

func TestRequests(t *testing.T) {
	resource := NewResource(reviewv1alpha1.Explanations, reviewv1alpha1.ExplanationKind, Limits{Bytes: 100, Concurrent: 1},
		func(_ context.Context, caller *Caller, asked *reviewv1alpha1.Explanation) error {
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
			func(context.Context, *Caller, *reviewv1alpha1.Explanation) error {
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

func TestMayRead(t *testing.T) {
	caller := NewCaller(&user.DefaultInfo{Name: "ann"}, allowed{"list pods shop/": true, "get secrets shop/db": true, "get namespaces shop/shop": true})
	for _, test := range []struct {
		resource, namespace, name string
		want                      bool
	}{
		{"pods", "shop", "a", true}, {"pods", "mall", "a", false},
		{"secrets", "shop", "db", true}, {"secrets", "shop", "other", false},
		{"namespaces", "", "shop", true}, {"namespaces", "", "mall", false},
	} {
		if got := caller.MayRead(t.Context(), schema.GroupResource{Resource: test.resource}, test.namespace, test.name); got != test.want {
			t.Errorf("%v: got %t", test, got)
		}
	}
}
