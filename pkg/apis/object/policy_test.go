package object

import "testing"

// The name is the one that Karmada's karmadactl printed for this Deployment.
func TestPolicyName(t *testing.T) {
	key := Key{Group: "apps", Kind: "Deployment", Namespace: "default", Name: "web"}
	if got, want := key.PolicyName("v1"), "web-6d7f8d5f5b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
