package podsecurity

import (
	"strings"
	"testing"

	"k8s.io/pod-security-admission/api"
)

func TestAMemberMustBeAsStrictAsTheHub(t *testing.T) {
	labels := func(text string) map[string]string {
		level, version, pinned := strings.Cut(text, ":")
		if pinned {
			return map[string]string{api.EnforceLevelLabel: level, api.EnforceVersionLabel: version}
		} else if level == "" {
			return map[string]string{api.WarnLevelLabel: "restricted"}
		}
		return map[string]string{api.EnforceLevelLabel: level}
	}
	for _, c := range []struct {
		hub, member string
		enough      bool
	}{
		{"", "", true}, {"privileged", "", true},
		{"restricted", "restricted", true}, {"baseline", "restricted", true},
		{"restricted", "", false}, {"restricted", "baseline", false}, {"baseline", "privileged", false},
		{"restricted", "restricted:v1.0", false}, {"restricted:v1.30", "restricted:v1.29", false},
		{"restricted:v1.30", "restricted:v1.30", true}, {"restricted:v1.30", "restricted", true},
	} {
		level := Level(labels(c.hub))
		if enough := level == "" || Check(level, labels(c.member)) == nil; enough != c.enough {
			t.Errorf("%q on the hub and %q on the member: enough is %t", c.hub, c.member, enough)
		}
	}
}
