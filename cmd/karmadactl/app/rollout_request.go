package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// answerTimeout is how long the hub may take to answer a request.
const answerTimeout = 30 * time.Second

func rolloutRequests(hub *hub) []*cobra.Command {
	return []*cobra.Command{
		newRolloutRequest(hub, rollout.Approve, "approved", "Let a rollout go on from a stage that waits for approval"),
		newRolloutRequest(hub, rollout.Pause, "paused", "Stop a rollout from updating more clusters"),
		newRolloutRequest(hub, rollout.Resume, "resumed", "Go on with a paused rollout, or try a failed or rolled back one again"),
		newRolloutRequest(hub, rollout.Undo, "rolled back", "Return every cluster to an earlier revision, and leave the object on the hub as it is"),
	}
}

func newRolloutRequest(hub *hub, verb rollout.Verb, outcome, short string) *cobra.Command {
	request := rollout.Request{Verb: verb}
	cmd := &cobra.Command{
		Use:     string(verb) + " KIND/NAME",
		Short:   short,
		Long:    short + ". It takes the right to patch the object and to read its binding.",
		Example: fmt.Sprintf("  karmadactl rollout %s deployment/web --revision=4", verb),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := hub.staged(args)
			if err != nil {
				return err
			}
			b, err := s.current(cmd.Context())
			if err != nil {
				return err
			}
			state := b.Spec.Rollout
			if request, err = completeRequest(request, state); err == nil {
				state, err = s.ask(cmd.Context(), b.Name, request)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			var target string
			if verb == rollout.Undo {
				target = fmt.Sprintf(" to revision %d", state.Stable)
			}
			cmd.Printf("%s revision %d %s%s\n", s.name, request.Revision, outcome, target)
			return nil
		},
	}
	cmd.Flags().Int64Var(&request.Revision, "revision", 0, "The revision that you mean. Nothing is done if the object is at another. The default is its present one.")
	if verb == rollout.Undo {
		cmd.Flags().Int64Var(&request.To, "to-revision", 0, "The revision to return to, which must have been rolled out in full. The default is the last that was.")
	}
	return cmd
}

// completeRequest ties a request to the rollout as it stands, and rejects what the hub would.
func completeRequest(request rollout.Request, state *rollout.State) (rollout.Request, error) {
	request.Revision = cmp.Or(request.Revision, rollout.Latest(state).Number)
	if request.ID = rand.String(6); request.Verb == rollout.Approve {
		request.Stage = state.Stage
	}
	_, err := rollout.Apply(state, request, func(workv1alpha2.Revision) bool { return true })
	return request, err
}

// ask puts a request on the object, and returns the state with which the hub answers. That is nil if the rollout has gone.
func (s *staged) ask(ctx context.Context, name string, request rollout.Request) (state *rollout.State, err error) {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"uid": s.template.GetUID(), "labels": map[string]string{flotillav1alpha1.RolloutRequestLabel: request.String()},
	}})
	if err != nil {
		return nil, err
	}
	if _, err := s.templates.Patch(ctx, s.template.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: program + "-rollout"}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = s.follow(ctx, name, func(b *binding.Binding) (bool, error) {
		state = b.Spec.Rollout
		return state == nil || state.Request == request.String(), nil
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, fmt.Errorf("the hub has not answered within %s; the request stands in the label %s, unless another has replaced it",
			answerTimeout, flotillav1alpha1.RolloutRequestLabel)
	case err != nil:
		return nil, err
	case state == nil && request.Verb != rollout.Resume:
		return nil, s.errUnstaged()
	case state != nil && state.Refusal != "":
		return nil, fmt.Errorf("the hub refused: %s", state.Refusal)
	}
	return state, nil
}
