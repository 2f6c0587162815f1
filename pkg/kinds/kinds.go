package kinds

import (
	"github.com/flotilla-federation/flotilla/pkg/kinds/flink"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kinds/provisioningrequest"
	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
	"github.com/flotilla-federation/flotilla/pkg/kinds/volcano"
)

func init() {
	interpreter.Register(flink.Kind)
	interpreter.Register(provisioningrequest.Kind)
	interpreter.Register(training.Registrations()...)
	interpreter.Register(volcano.Kind)
}
