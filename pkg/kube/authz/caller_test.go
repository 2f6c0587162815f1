package authz

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// allowed holds actions as "verb resource namespace/name".
type allowed map[string]bool

func (rights allowed) Authorize(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
	if rights[a.GetVerb()+" "+a.GetResource()+" "+a.GetNamespace()+"/"+a.GetName()] {
		return authorizer.DecisionAllow, "", nil
	}
	return authorizer.DecisionNoOpinion, "", nil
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
