package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

const dryRunUsage = "Have the hub check the change, and store nothing."

var unschedulable = corev1.Taint{Key: clusterv1alpha1.TaintUnschedulable, Effect: corev1.TaintEffectNoSchedule}

func newCordon(hub *hub) *cobra.Command {
	return cordonCommand(hub, "cordon", "Keep new placements off a member cluster", func(taints []corev1.Taint) ([]corev1.Taint, error) {
		if slices.ContainsFunc(taints, covers(unschedulable)) {
			return taints, nil
		}
		return append(taints, unschedulable), nil
	})
}

func newUncordon(hub *hub) *cobra.Command {
	return cordonCommand(hub, "uncordon", "Allow new placements on a member cluster again", func(taints []corev1.Taint) ([]corev1.Taint, error) {
		return slices.DeleteFunc(taints, covers(unschedulable)), nil
	})
}

func cordonCommand(hub *hub, verb, short string, edit func([]corev1.Taint) ([]corev1.Taint, error)) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Example:           "  karmadactl " + verb + " east",
		Args:              oneCluster,
		ValidArgsFunction: hub.completeCluster(),
		RunE: func(cmd *cobra.Command, args []string) error {
			changed, err := hub.editTaints(cmd.Context(), args[0], dryRun, edit)
			if err != nil {
				return fmt.Errorf("cannot %s %q: %w", verb, args[0], err)
			}
			outcome := verb + "ed"
			if !changed {
				outcome = "already " + outcome
			}
			report(cmd, args[0], outcome, dryRun)
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, dryRunUsage)
	return cmd
}

func newTaint(hub *hub) *cobra.Command {
	var overwrite, dryRun bool
	cmd := &cobra.Command{
		Use:   "taint clusters NAME KEY[=VALUE]:EFFECT[-] ...",
		Short: "Add taints to a member cluster, or remove them",
		Long: `Add taints to a member cluster, or remove them.

A taint keeps away new placements whose policy does not tolerate it. Its effect is NoSchedule or NoExecute.`,
		Example: `  # Reserve a cluster for the policies that tolerate gpu
  karmadactl taint clusters east dedicated=gpu:NoSchedule

  # Remove that taint, or every taint with its key
  karmadactl taint clusters east dedicated:NoSchedule-
  karmadactl taint clusters east dedicated-`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return []string{"clusters"}, cobra.ShellCompDirectiveNoFileComp
			}
			return hub.completeCluster()(cmd, args[1:], prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			name, specs, err := splitTaintArgs(args)
			if err != nil {
				return err
			}
			edit, err := parseTaintEdit(specs)
			if err != nil {
				return err
			}
			changed, err := hub.editTaints(cmd.Context(), name, dryRun, func(taints []corev1.Taint) ([]corev1.Taint, error) {
				return edit.apply(taints, overwrite)
			})
			if err != nil {
				return fmt.Errorf("cannot change the taints of %q: %w", name, err)
			}
			outcome := "tainted"
			if !changed {
				outcome = "unchanged"
			} else if len(edit.add) == 0 {
				outcome = "untainted"
			}
			report(cmd, name, outcome, dryRun)
			return nil
		},
	}
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "Replace a taint that has the same key and effect.")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, dryRunUsage)
	return cmd
}

// splitTaintArgs accepts "clusters NAME" and "cluster/NAME" before the taints.
func splitTaintArgs(args []string) (name string, specs []string, err error) {
	if len(args) > 0 {
		args = append(strings.SplitN(args[0], "/", 2), args[1:]...)
	}
	if len(args) < 3 || !slices.Contains([]string{"cluster", "clusters", "cluster.cluster.karmada.io", clusterResource}, strings.ToLower(args[0])) {
		return "", nil, errors.New("taint takes the word clusters, a cluster's name and at least one taint; see 'karmadactl taint --help'")
	}
	return args[1], args[2:], nil
}

// editTaints starts again if the Cluster changes meanwhile, so that it never undoes a taint that the hub has just set.
func (h *hub) editTaints(ctx context.Context, name string, dryRun bool, edit func([]corev1.Taint) ([]corev1.Taint, error)) (changed bool, err error) {
	clusters, err := h.clusters()
	if err != nil {
		return false, err
	}
	if dryRun {
		clusters = client.NewDryRunClient(clusters)
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		stored := &clusterv1alpha1.Cluster{}
		if err := clusters.Get(ctx, client.ObjectKey{Name: name}, stored); err != nil {
			return err
		}
		updated := stored.DeepCopy()
		if updated.Spec.Taints, err = edit(updated.Spec.Taints); err != nil {
			return err
		}
		if changed = !equality.Semantic.DeepEqual(updated.Spec.Taints, stored.Spec.Taints); !changed {
			return nil
		}
		return clusters.Patch(ctx, updated, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
	})
	return changed, err
}
