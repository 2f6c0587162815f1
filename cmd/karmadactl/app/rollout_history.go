package app

import (
	"cmp"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

func newRolloutHistory(hub *hub) *cobra.Command {
	return &cobra.Command{
		Use:     "history KIND/NAME",
		Short:   "List the revisions of an object, and the clusters that have each",
		Example: "  karmadactl rollout history deployment/web",
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := hub.staged(args)
			if err != nil {
				return err
			}
			b, err := s.current(cmd.Context())
			if err != nil {
				return err
			}
			return printHistory(cmd.OutOrStdout(), b)
		},
	}
}

func printHistory(out io.Writer, b *binding.Binding) error {
	state, clusters := b.Spec.Rollout, map[int64][]string{}
	assigned := rollout.AssignedRevisions(state)
	for _, name := range sets.List(binding.ActiveClusters(b)) {
		clusters[assigned(name)] = append(clusters[assigned(name)], name)
	}
	rows := [][]string{{"REVISION", "AGE", "CHANGE", "STATE", "CLUSTERS"}}
	for i, revision := range state.Revisions {
		var changes []string
		if i > 0 && state.Revisions[i-1].Number == revision.Number-1 && state.Revisions[i-1].Hash != "" {
			template, overrides := rollout.Changed(state.Revisions[i-1].Hash, revision.Hash)
			if template {
				changes = append(changes, "template")
			}
			if overrides {
				changes = append(changes, "overrides")
			}
		}
		rows = append(rows, []string{
			strconv.FormatInt(revision.Number, 10), duration.HumanDuration(time.Since(revision.CreatedAt.Time)),
			cmp.Or(strings.Join(changes, ","), "-"), string(cmp.Or(revision.Outcome, state.Phase)), someClusters(clusters[revision.Number]),
		})
	}
	return printRows(out, rows)
}
