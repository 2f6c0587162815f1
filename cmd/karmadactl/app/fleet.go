package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// hubName stands for the hub among the members, none of which can have a capital in its name.
const hubName = "Karmada"

// maxConcurrentClusters is how many servers are asked at once.
const maxConcurrentClusters = 32

// target is one of the servers that a verb asks.
type target struct {
	name    string
	factory cmdutil.Factory
}

// targets returns the named members, or all that the hub can reach, after the hub if that is wanted.
func (h *hub) targets(cmd *cobra.Command, names []string, withHub bool) ([]target, error) {
	if len(names) == 0 {
		hub, err := h.clusters()
		if err != nil {
			return nil, err
		}
		var clusters clusterv1alpha1.ClusterList
		if err := hub.List(cmd.Context(), &clusters); apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("name the members with --clusters, since you may not list them: %s", err.Error())
		} else if err != nil {
			return nil, err
		}
		var closed []string
		for _, cluster := range clusters.Items {
			if cluster.Spec.SyncMode == clusterv1alpha1.Pull && cluster.Spec.ImpersonatorSecretRef == nil {
				closed = append(closed, cluster.Name)
			} else {
				names = append(names, cluster.Name)
			}
		}
		if len(closed) > 0 {
			cmd.PrintErrln("Warning: leaving out the Pull members for which the hub has no credentials:", strings.Join(closed, ", "))
		}
	}
	var targets []target
	if withHub {
		targets = append(targets, target{hubName, h.factory})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if err := checkClusterName(name); err != nil {
			return nil, err
		}
		targets = append(targets, target{name, h.memberFactory(name)})
	}
	if len(targets) == 0 {
		return nil, errors.New("the hub has no member cluster to ask")
	}
	return targets, nil
}

// reply is what one target said. It may have both a value and an error.
type reply[T any] struct {
	cluster string
	value   T
	err     error
	reached bool
}

// ask sends a request to all targets at once, and returns the replies in their order.
func ask[T any](ctx context.Context, targets []target, question func(target) (T, error)) []reply[T] {
	replies := make([]reply[T], len(targets))
	var group errgroup.Group
	group.SetLimit(maxConcurrentClusters)
	for i, t := range targets {
		group.Go(func() error {
			r := &replies[i]
			if r.cluster, r.err = t.name, reach(ctx, t.factory); r.err == nil {
				r.reached = true
				r.value, r.err = question(t)
			}
			return nil
		})
	}
	_ = group.Wait()
	return replies
}

// classifyErrors returns a warning for each failure of a cluster, and the errors that all those which answered agree on, such
// as a mistyped kind. That only some clusters lack an object or a kind is neither.
func classifyErrors[T any](replies []reply[T]) (warnings []string, common []error) {
	reached, count := 0, map[string]int{}
	causes := make([][]error, len(replies))
	for i, r := range replies {
		if r.err != nil {
			causes[i] = utilerrors.Flatten(utilerrors.NewAggregate([]error{r.err})).Errors()
		}
		// A cluster that fails outright does not count towards what is absent.
		if r.reached && (r.err == nil || slices.ContainsFunc(causes[i], isAbsence)) {
			reached++
		}
		causes[i] = slices.CompactFunc(causes[i], func(a, b error) bool { return a.Error() == b.Error() })
		for _, err := range causes[i] {
			count[err.Error()]++
		}
	}
	for i, r := range replies {
		for _, err := range causes[i] {
			text := err.Error()
			absent := r.reached && isAbsence(err)
			switch {
			case absent && count[text] >= reached, !absent && count[text] == len(replies):
				if !slices.ContainsFunc(common, func(known error) bool { return known.Error() == text }) {
					common = append(common, err)
				}
			case !absent:
				warnings = append(warnings, r.cluster+": "+text)
			}
		}
	}
	return warnings, common
}

func isAbsence(err error) bool {
	// The resource builder keeps only the text of an unknown kind's error.
	return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || strings.Contains(err.Error(), "the server doesn't have a resource type")
}

// verdict prints the warnings, and returns what to exit with.
func exitStatus[T any](cmd *cobra.Command, replies []reply[T]) error {
	warnings, common := classifyErrors(replies)
	for _, warning := range warnings {
		cmd.PrintErrln("Warning:", warning)
	}
	if len(common) == 0 && len(warnings) > 0 {
		return cmdutil.ErrExit
	}
	return utilerrors.Reduce(utilerrors.NewAggregate(common))
}

// copyFlags sets the flags of to that were given to from. kubectl's verbs keep their options to themselves, so a verb
// that needs them declares them again on a command that is never run.
func copyFlags(from, to *cobra.Command) error {
	var errs []error
	from.Flags().Visit(func(given *pflag.Flag) {
		flag := to.Flags().Lookup(given.Name)
		if flag == nil {
			return
		}
		if list, ok := given.Value.(pflag.SliceValue); ok {
			errs = append(errs, flag.Value.(pflag.SliceValue).Replace(list.GetSlice()))
			flag.Changed = true
		} else {
			errs = append(errs, to.Flags().Set(given.Name, given.Value.String()))
		}
	})
	return errors.Join(errs...)
}
