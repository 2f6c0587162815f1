// Package taintpolicy is a controller.
package taintpolicy

import (
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/flotilla-federation/flotilla/internal/events"
)

// Add registers the controller with a manager.
func Add(manager.Manager, *events.Recorder) error { return nil }
