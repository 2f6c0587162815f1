package interpreter

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Each API server puts its own finalizers on a Namespace, and ignores updates to them.
var namespaceKind = Kind{
	GroupKind: schema.GroupKind{Kind: "Namespace"},
	strip:     func(manifest Fields) Fields { return manifest.Without("spec", "finalizers") },
}

var serviceAccountKind = Kind{
	GroupKind: schema.GroupKind{Kind: "ServiceAccount"},
	strip: func(manifest Fields) Fields {
		prefix := manifest.Text("metadata", "name") + "-token-"
		return manifest.WithList(slices.DeleteFunc(slices.Clone(manifest.List("secrets")), func(secret any) bool {
			return strings.HasPrefix(AsFields(secret).Text("name"), prefix)
		}), "secrets")
	},
	retain: func(desired, observed Fields) Fields {
		for _, key := range []string{"secrets", "imagePullSecrets"} {
			desired = desired.WithList(union(desired.List(key), observed.List(key), "name"), key)
		}
		return desired
	},
}

// A service account token is a credential for the cluster that issued it. The hub's must not leave the hub.
var secretKind = Kind{
	GroupKind: schema.GroupKind{Kind: "Secret"},
	strip: func(manifest Fields) Fields {
		if !isToken(manifest) {
			return manifest
		}
		return manifest.Without("data").
			Without("metadata", "annotations", corev1.ServiceAccountUIDKey).
			Without("metadata", "labels", "kubernetes.io/legacy-token-last-used")
	},
	retain: func(desired, observed Fields) Fields {
		if !isToken(desired) {
			return desired
		}
		return desired.WithFrom(observed, "data")
	},
}

func isToken(secret Fields) bool {
	return secret.Text("type") == string(corev1.SecretTypeServiceAccountToken)
}

// Each cluster fills an aggregated ClusterRole from its own roles.
var clusterRoleKind = Kind{
	GroupKind: schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"},
	strip: func(manifest Fields) Fields {
		if !manifest.Has("aggregationRule") {
			return manifest
		}
		return manifest.Without("rules")
	},
	retain: func(desired, observed Fields) Fields {
		if !desired.Has("aggregationRule") {
			return desired
		}
		return desired.WithFrom(observed, "rules")
	},
}
