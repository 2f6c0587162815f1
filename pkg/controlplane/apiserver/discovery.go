package apiserver

import (
	"cmp"
	"runtime/debug"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/component-base/compatibility"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	controlplaneapiserver "k8s.io/kubernetes/pkg/controlplane/apiserver"
)

// customResourcePriority is what the aggregator gives to custom resources. An
// extension gets the same, so that the versions of a shared group sort by name.
var customResourcePriority = controlplaneapiserver.APIServicePriority{Group: 1000, Version: 100}

// discoveryOrder ranks every built-in group and version. The aggregator
// registers only those that have a rank, and kube-apiserver's table is private.
func discoveryOrder() map[schema.GroupVersion]controlplaneapiserver.APIServicePriority {
	// The order decides between groups that share a resource's name.
	groups := map[string]int32{
		"apps": 17800, "autoscaling": 17500, "batch": 17400, "networking.k8s.io": 17200, "policy": 17100,
		"storage.k8s.io": 16800, "scheduling.k8s.io": 16600, "node.k8s.io": 16300, "resource.k8s.io": 16200,
	}
	const otherGroups, everyVersion = 15000, 15

	order := controlplaneapiserver.DefaultGenericAPIServicePriorities()
	for _, gv := range legacyscheme.Scheme.PrioritizedVersionsAllGroups() {
		if _, ranked := order[gv]; !ranked {
			order[gv] = controlplaneapiserver.APIServicePriority{Group: cmp.Or(groups[gv.Group], otherGroups), Version: everyVersion}
		}
	}
	return order
}

// KubernetesVersion returns the release of Kubernetes that is linked into this
// program, or "" if the build did not record it.
func KubernetesVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "k8s.io/kubernetes" {
				return module.Version
			}
		}
	}
	return ""
}

// releasedVersion makes /version report the linked release. Kubernetes learns
// its own only from linker flags, and clients reject the placeholder.
type releasedVersion struct {
	compatibility.EffectiveVersion
}

func (v releasedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion = cmp.Or(KubernetesVersion(), "v"+v.BinaryVersion().WithPatch(0).String())
	info.GitCommit = ""
	return info
}
