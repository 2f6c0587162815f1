package federation

import (
	"net/http"

	"github.com/flotilla-federation/flotilla/cmd/flotilla/hub/feature"
	"github.com/flotilla-federation/flotilla/pkg/controllers/cluster"
	"github.com/flotilla-federation/flotilla/pkg/server/agentapi"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// fromAgents answers what pull agents need besides their Works.
func (f *Federation) fromAgents(next http.Handler) http.Handler {
	return agentapi.Routes(f.agents.Load, next)
}

// servePullAgents gives agents in members what those in the hub have.
func (f *Federation) servePullAgents(push pushAgents, hooks cluster.Hooks) {
	kinds := push.controller.Kinds()
	kinds.Subscribe(f.works.RulesChanged)
	f.agents.Store(&agentapi.Server{
		HubID: push.hubID, Hub: push.hub, Works: f.works, Kinds: kinds, Defaulted: push.controller.Defaulted, Unnamed: push.unnamed,
		Capacity: hooks.Capacity, Heartbeats: hooks.Heartbeats, Recorder: push.recorder, Monitor: f.options.Cluster, Training: f.has(feature.Training),
		Batches: workstore.NewPace(agentapi.BatchesPerSecond),
	})
}
