package podsecurity

import (
	"fmt"
	"strings"

	"k8s.io/pod-security-admission/api"
)

// Annotation on a Work holds the Level that the member must enforce in the copy's namespace.
const Annotation = "flotilla.dev/pod-security"

// Level returns what a namespace with these labels enforces, such as "restricted:latest", or nothing.
func Level(labels map[string]string) string {
	if level := enforced(labels); level.Level != api.LevelPrivileged {
		return level.String()
	}
	return ""
}

// Check returns an error unless a member's namespace with these labels enforces at least the given Level.
func Check(level string, labels map[string]string) error {
	name, version, _ := strings.Cut(level, ":")
	wanted, has := enforced(map[string]string{api.EnforceLevelLabel: name, api.EnforceVersionLabel: version}), enforced(labels)
	if api.CompareLevels(has.Level, wanted.Level) >= 0 && !has.Older(wanted.Version) {
		return nil
	}
	return fmt.Errorf("the hub's namespace enforces the pod security level %s, and the member's only %s; label it there %s=%s, %s=%s",
		wanted, has, api.EnforceLevelLabel, wanted.Level, api.EnforceVersionLabel, wanted.Version)
}

// enforced reads the labels as Kubernetes does, which takes an invalid level for the strictest.
func enforced(labels map[string]string) api.LevelVersion {
	open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	policy, _ := api.PolicyToEvaluate(labels, api.Policy{Enforce: open, Audit: open, Warn: open})
	return policy.Enforce
}
