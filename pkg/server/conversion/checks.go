package conversion

import (
	"errors"
	"slices"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// v1beta1 can list a ClusterQueue's checks in two ways. The plain list is shown where it will do, because older clients
// know no other. But whoever applies a manifest with a strategy must find a strategy there, or could never remove it.
// This annotation, which only v1beta2 shows, remembers that.
const strategyAnnotation = "flotilla.dev/v1beta1-checks-strategy"

func checksUp(queue fields) error {
	var needless bool
	err := queue.edit("spec", func(spec fields) error {
		var names []string
		var strategy kueue.AdmissionChecksStrategy
		if err := errors.Join(spec.take("admissionChecks", &names), spec.take("admissionChecksStrategy", &strategy)); err != nil {
			return err
		}
		needless = plain(strategy)
		// Admission refuses both lists at once, but a server-side apply has both on its way from one to the other.
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.ContainsFunc(strategy.AdmissionChecks, func(rule kueue.AdmissionCheckRule) bool { return rule.Name == name })
		})
		for _, name := range names {
			strategy.AdmissionChecks = append(strategy.AdmissionChecks, kueue.AdmissionCheckRule{Name: name})
		}
		if len(strategy.AdmissionChecks) == 0 {
			return nil
		}
		return spec.set("admissionChecksStrategy", strategy)
	})
	if err != nil || !needless {
		return err
	}
	return remember(queue, strategyAnnotation)
}

func checksDown(queue fields) error {
	remembered, err := recall(queue, strategyAnnotation)
	if err != nil || remembered {
		return err
	}
	return queue.edit("spec", func(spec fields) error {
		var strategy kueue.AdmissionChecksStrategy
		if err := spec.get("admissionChecksStrategy", &strategy); err != nil || !plain(strategy) {
			return err
		}
		var names []string
		for _, rule := range strategy.AdmissionChecks {
			names = append(names, rule.Name)
		}
		delete(spec, "admissionChecksStrategy")
		return spec.set("admissionChecks", names)
	})
}

// plain reports whether there are checks, and their names say all.
func plain(strategy kueue.AdmissionChecksStrategy) bool {
	rules := strategy.AdmissionChecks
	return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule kueue.AdmissionCheckRule) bool { return len(rule.OnFlavors) > 0 })
}
