package interpreter

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Each API server puts its own finalizers on a Namespace, and ignores updates to them.
var namespaceRule = rule{
	strip: func(manifest fields) fields { return manifest.without("spec", "finalizers") },
}

var serviceAccountRule = rule{
	strip: func(manifest fields) fields {
		prefix := manifest.text("metadata", "name") + "-token-"
		return manifest.withList(slices.DeleteFunc(slices.Clone(manifest.list("secrets")), func(secret any) bool {
			return strings.HasPrefix(entry(secret).text("name"), prefix)
		}), "secrets")
	},
	retain: func(desired, observed fields) fields {
		for _, key := range []string{"secrets", "imagePullSecrets"} {
			desired = desired.withList(union(desired.list(key), observed.list(key), "name"), key)
		}
		return desired
	},
}

// A service account token is a credential for the cluster that issued it. The hub's must not leave the hub.
var secretRule = rule{
	strip: func(manifest fields) fields {
		if !isToken(manifest) {
			return manifest
		}
		return manifest.without("data").
			without("metadata", "annotations", corev1.ServiceAccountUIDKey).
			without("metadata", "labels", "kubernetes.io/legacy-token-last-used")
	},
	retain: func(desired, observed fields) fields {
		if !isToken(desired) {
			return desired
		}
		return desired.taking(observed, "data")
	},
}

func isToken(secret fields) bool {
	return secret.text("type") == string(corev1.SecretTypeServiceAccountToken)
}

// Each cluster fills an aggregated ClusterRole from its own roles.
var clusterRoleRule = rule{
	strip: func(manifest fields) fields {
		if !manifest.has("aggregationRule") {
			return manifest
		}
		return manifest.without("rules")
	},
	retain: func(desired, observed fields) fields {
		if !desired.has("aggregationRule") {
			return desired
		}
		return desired.taking(observed, "rules")
	},
}
