package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"
	watchtools "k8s.io/client-go/tools/watch"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// claimGrace is how long a new object may wait for its policy before status says that it has none.
const claimGrace = 10 * time.Second

func newRolloutStatus(hub *hub) *cobra.Command {
	var live bool
	var revision int64
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "status KIND/NAME",
		Short: "Follow a rollout until it ends",
		Long:  "Follow a rollout until every cluster is healthy at the object's revision. The command fails if the rollout does, or is rolled back.",
		Example: `  karmadactl rollout status deployment/web

  # Show the stages as they are now
  karmadactl rollout status deployment/web --watch=false`,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := hub.staged(args)
			if err != nil {
				return err
			}
			if live {
				ctx, cancel := watchtools.ContextWithOptionalTimeout(cmd.Context(), timeout)
				defer cancel()
				if err = s.await(ctx, cmd.OutOrStdout(), revision); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
					return fmt.Errorf("the rollout of %s has not ended within %s", s.name, timeout)
				}
				return err
			}
			b, err := s.current(cmd.Context())
			if err != nil {
				return err
			}
			if !s.accepted(b) {
				cmd.Print(s.pending(b))
				return nil
			}
			cmd.Print(s.headline(b))
			return errors.Join(printStages(cmd.OutOrStdout(), b), s.exitStatus(b, revision))
		},
	}
	cmd.Flags().BoolVarP(&live, "watch", "w", true, "Wait for the rollout to end. With false, print its stages once.")
	cmd.Flags().Int64Var(&revision, "revision", 0, "Fail if the object is at another revision than this one.")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "How long to wait, such as 30m. 0 sets no limit.")
	return cmd
}

// await prints each step of a rollout, until it ends.
func (s *staged) await(ctx context.Context, out io.Writer, revision int64) error {
	b, name, err := s.binding(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	unplaced := time.AfterFunc(claimGrace, func() { stop(s.errUnplaced()) })
	defer unplaced.Stop()
	if b != nil || s.claimed() {
		unplaced.Stop()
	}
	var last string
	err = s.follow(ctx, name, func(b *binding.Binding) (bool, error) {
		unplaced.Stop()
		text, accepted := s.pending(b), s.accepted(b)
		if accepted && b.Spec.Rollout == nil {
			return false, s.errUnstaged()
		} else if accepted {
			text = s.headline(b)
		}
		if accepted && !binding.StatusCurrent(b) && s.exitStatus(b, revision) == nil {
			// The counts for this step follow within seconds.
			return false, nil
		}
		if text != last {
			if _, err := io.WriteString(out, text); err != nil {
				return false, err
			}
		}
		if last = text; !accepted {
			return false, nil
		}
		state := b.Spec.Rollout
		return state.Phase == workv1alpha2.RolloutComplete && len(b.Spec.Clusters) > 0 &&
			healthyIn(b).Insert(state.Failed...).IsSuperset(binding.ActiveClusters(b)), s.exitStatus(b, revision)
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// pending says why a binding is still about an earlier version of the object.
func (s *staged) pending(b *binding.Binding) string {
	if held := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionHeld); held != nil {
		return s.name + ": " + held.Message + "\n"
	}
	return s.name + ": waiting for the hub to accept the change.\n"
}

// exitStatus returns the error with which status ends, if it is to.
func (s *staged) exitStatus(b *binding.Binding, revision int64) error {
	switch latest := rollout.Latest(b.Spec.Rollout).Number; {
	case revision != 0 && revision != latest:
		return fmt.Errorf("%s is at revision %d, not %d", s.name, latest, revision)
	case b.Spec.Rollout.Phase == workv1alpha2.RolloutFailed:
		return fmt.Errorf("revision %d of %s has failed", latest, s.name)
	case b.Spec.Rollout.Phase == workv1alpha2.RolloutRolledBack:
		return fmt.Errorf("revision %d of %s was rolled back", latest, s.name)
	}
	return nil
}

// headline says where a rollout stands, and what a person can do about it.
func (s *staged) headline(b *binding.Binding) string {
	state, active := b.Spec.Rollout, binding.ActiveClusters(b)
	text := rollout.Describe(state)
	if state.Phase != workv1alpha2.RolloutRolledBack {
		updated := updatedIn(b)
		text += fmt.Sprintf(" %d of %d clusters updated, %d healthy.", updated.Len(), active.Len(), updated.Intersection(healthyIn(b)).Len())
	}
	verb := map[workv1alpha2.RolloutPhase]rollout.Verb{workv1alpha2.RolloutAwaitingApproval: rollout.Approve, workv1alpha2.RolloutPaused: rollout.Resume}[state.Phase]
	if verb != "" && !state.Approved {
		text += fmt.Sprintf("\n  To go on: %s rollout %s %s --revision=%d", program, verb, s.name, rollout.Latest(state).Number)
		if b.Namespace != "" {
			text += " -n " + b.Namespace
		}
	}
	return text + "\n"
}

func updatedIn(b *binding.Binding) sets.Set[string] {
	if state := b.Spec.Rollout; state.Stable != rollout.Latest(state).Number {
		return binding.ActiveClusters(b).Intersection(sets.New(rollout.Latest(state).Clusters...))
	}
	return binding.ActiveClusters(b)
}

// healthyIn returns the clusters that are healthy at the revision which they are meant to have.
func healthyIn(b *binding.Binding) sets.Set[string] {
	healthy, state := sets.New[string](), b.Spec.Rollout
	if !binding.StatusCurrent(b) {
		// The status is of an earlier step, so only what the rollout itself has seen counts.
		for _, stage := range state.Stages {
			if stage.Name == state.Stage && state.HealthySince == nil {
				break
			}
			if healthy.Insert(stage.Clusters...); stage.Name == state.Stage {
				break
			}
		}
		return healthy.Delete(state.Failed...)
	}
	for _, item := range b.Status.AggregatedStatus {
		if item.Applied && item.Health == workv1alpha1.Healthy && interpreter.RolledOut(binding.Key(b).GroupKind(), item.Status) {
			healthy.Insert(item.ClusterName)
		}
	}
	return healthy
}

func printStages(out io.Writer, b *binding.Binding) error {
	state := b.Spec.Rollout
	if len(state.Stages) == 0 {
		return nil
	}
	updated, healthy, failed := updatedIn(b), healthyIn(b), sets.New(state.Failed...)
	reached := slices.IndexFunc(state.Stages, func(stage workv1alpha2.RolloutStage) bool { return stage.Name == state.Stage })
	rows := [][]string{{"STAGE", "STATE", "UPDATED", "HEALTHY", "FAILED", "CLUSTERS"}}
	for i, stage := range state.Stages {
		standing, own := "Waiting", sets.New(stage.Clusters...)
		switch {
		case i < reached:
			standing = "Passed"
		case i == reached && state.Phase == workv1alpha2.RolloutSoaking && state.HealthySince != nil:
			standing = "Soaking for " + duration.HumanDuration(max(0, time.Since(state.HealthySince.Time)))
		case i == reached:
			standing = string(state.Phase)
		}
		done := own.Intersection(updated)
		rows = append(rows, []string{
			stage.Name, standing, fmt.Sprintf("%d/%d", done.Len(), own.Len()), strconv.Itoa(done.Intersection(healthy).Len()),
			strconv.Itoa(own.Intersection(failed).Len()), someClusters(stage.Clusters),
		})
	}
	return printRows(out, rows)
}

func someClusters(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ","), len(names)-most)
	}
	return cmp.Or(strings.Join(names, ","), "<none>")
}
