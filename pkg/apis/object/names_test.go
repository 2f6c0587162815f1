package object

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestNamesAreKarmadas(t *testing.T) {
	nginx := Key{Group: "apps", Kind: "Deployment", Namespace: "default", Name: "nginx"}
	role := Key{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "Team:Reader"}
	for _, test := range []struct{ got, want string }{
		{nginx.BindingName(), "nginx-deployment"},
		{nginx.WorkName(), "nginx-687f7fb96f"},
		{role.BindingName(), "team.reader-clusterrole"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestNamesAreValidAndUniqueNamesDiffer(t *testing.T) {
	long := strings.Repeat("a", 252)
	seen := map[string]Key{}
	for _, name := range []string{"team:reader", "team.reader", "Team-Reader", "a_b", "::", "é", long + "x", long + "y"} {
		for _, group := range []string{"", "example.com"} {
			key := Key{Group: group, Kind: "ClusterRole", Name: name}
			for _, got := range []string{key.BindingName(), key.WorkName(), key.UniqueName()} {
				if problems := validation.IsDNS1123Subdomain(got); len(problems) > 0 {
					t.Errorf("%s is named %q: %v", key, got, problems)
				}
			}
			if other, taken := seen[key.UniqueName()]; taken {
				t.Errorf("%s and %s share a unique name", key, other)
			}
			seen[key.UniqueName()] = key
		}
	}
}

// The name is the one that Karmada's karmadactl printed for this Deployment.
func TestPolicyName(t *testing.T) {
	key := Key{Group: "apps", Kind: "Deployment", Namespace: "default", Name: "web"}
	if got, want := key.PolicyName("v1"), "web-6d7f8d5f5b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
