package roles

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestRolesStayOnTheHubAndWidenNoOther(t *testing.T) {
	for _, role := range All() {
		if !object.Reserved(object.Key{Group: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name}, role.Labels) {
			t.Errorf("a policy could propagate %s", role.Name)
		}
		for label := range role.Labels {
			if strings.HasPrefix(label, kubernetesLabel) {
				t.Errorf("%s has the label %s", role.Name, label)
			}
		}
		for _, rule := range role.Rules {
			if slices.ContainsFunc(rule.Resources, func(name string) bool { return name == "works" || strings.ContainsAny(name, "*/") }) {
				t.Errorf("%s grants %v", role.Name, rule.Resources)
			}
		}
	}
}

func TestCurrentRepairsOnlyWhatIsTheHubs(t *testing.T) {
	foreign := []rbacv1.PolicyRule{allow([]string{"get"}, "", "secrets")}
	for _, wanted := range All() {
		want := wanted.DeepCopy()
		if want.Labels["team"] = "platform"; want.AggregationRule != nil {
			want.Rules = foreign
		}
		stale := &rbacv1.ClusterRole{Rules: foreign}
		stale.Name, stale.Labels = wanted.Name, map[string]string{managedByLabel: manager, "team": "platform"}
		for _, stored := range []*rbacv1.ClusterRole{stale, want} {
			if diff := cmp.Diff(want, current(stored, wanted)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", wanted.Name, diff)
			}
		}
	}
}
