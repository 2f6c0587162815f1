package explain

import (
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

func (s *story) tellRollout() {
	if s.Binding == nil || s.Binding.Spec.Rollout == nil {
		return
	}
	state := s.Binding.Spec.Rollout
	s.Rollout = &reviewv1alpha1.RolloutStanding{
		Phase: state.Phase, Message: rollout.Describe(state), Revision: rollout.Latest(state).Number, Stable: state.Stable, Stage: state.Stage,
	}
	stages, assigned := map[string]string{}, rollout.AssignedRevisions(state)
	for _, stage := range state.Stages {
		s.Rollout.Stages = append(s.Rollout.Stages, stage.Name)
		for _, name := range stage.Clusters {
			stages[name] = stage.Name
		}
	}
	for i, cluster := range s.Clusters {
		if cluster.Chosen {
			s.Clusters[i].Stage, s.Clusters[i].Revision = stages[cluster.Name], assigned(cluster.Name)
		}
	}
}
