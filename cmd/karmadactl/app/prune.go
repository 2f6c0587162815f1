package app

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/cmd/karmadactl/app/prune"
	"github.com/flotilla-federation/flotilla/pkg/apis/external"
)

type pruneOptions struct {
	hub                             *hub
	filter                          prune.Filter
	allNamespaces, yes, interactive bool
	wait                            time.Duration
}

func newPrune(hub *hub) *cobra.Command {
	o := &pruneOptions{hub: hub}
	cmd := &cobra.Command{
		Use:   "prune [KIND [NAME...] | KIND/NAME]",
		Short: "List the copies that members keep though they are not wanted there, and delete them if told to",
		Long: `List the copies that members keep though they are not wanted there, in all namespaces unless one is named:
those that were retained for what they hold, and an object's last copies, which are held while no cluster fits.

With --interactive or --yes, delete those that are listed, data and all, and wait for the members. This cannot be undone.`,
		Example: `  # List them all
  karmadactl prune

  # Delete one claim from one member, after a question
  karmadactl prune pvc/data -n shop --clusters=east --interactive

  # Delete all of them in a namespace
  karmadactl prune -n shop --yes`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.filter.Clusters, "clusters", "C", nil, "Only the copies on these members, separated by commas.")
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Let --yes delete in every namespace, and objects that have none.")
	flags.BoolVarP(&o.interactive, "interactive", "i", false, "Ask whether to delete the listed copies.")
	flags.BoolVarP(&o.yes, "yes", "y", false, "Delete the listed copies without asking.")
	flags.DurationVar(&o.wait, "wait", time.Minute, "How long to wait for the members.")
	hub.completeClusterFlag(cmd, "clusters")
	return cmd
}

func (o *pruneOptions) run(cmd *cobra.Command, args []string) error {
	hub, err := o.complete(cmd, args)
	if err != nil {
		return err
	}
	copies, err := prune.List(cmd.Context(), hub, o.filter)
	if err != nil {
		return err
	}
	if len(copies) == 0 {
		cmd.PrintErrln("No retained or held copies found.")
		return nil
	}
	if err := printers.WriteEscaped(cmd.OutOrStdout(), pruneListing(copies)); err != nil {
		return err
	}
	if confirmed, err := o.confirm(cmd, copies); !confirmed {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	cmd.Println()
	left := 0
	for _, result := range prune.Delete(ctx, hub, copies, o.wait) {
		cmd.Println(printers.EscapeTerminal(fmt.Sprintf("%s on %s: %s", result.Key, result.Cluster, result.Outcome)))
		if !result.Done {
			left++
		}
	}
	if left > 0 {
		return fmt.Errorf("%d of %s not deleted", left, countOf(len(copies), "copy", "copies"))
	}
	return nil
}

// complete checks the command line, fills in the filter and connects to the hub.
func (o *pruneOptions) complete(cmd *cobra.Command, args []string) (client.Client, error) {
	if len(args) == 1 {
		args = strings.SplitN(args[0], "/", 2)
	}
	o.filter.Namespace = *o.hub.flags.Namespace
	switch {
	case slices.ContainsFunc(args, func(arg string) bool { return arg == "" || strings.ContainsAny(arg, "/,") }):
		return nil, fmt.Errorf("prune takes one kind and any names, or one KIND/NAME; see '%s --help'", cmd.CommandPath())
	case cmd.Flags().Changed("clusters") && len(o.filter.Clusters) == 0, cmd.Flags().Changed("namespace") && o.filter.Namespace == "":
		// An unset variable in a script must not widen what is deleted.
		return nil, errors.New("--clusters and --namespace must not be empty")
	case o.allNamespaces && o.filter.Namespace != "":
		return nil, errors.New("--all-namespaces and --namespace exclude each other")
	case o.yes && o.interactive:
		return nil, errors.New("--yes and --interactive exclude each other")
	case o.wait < 0:
		return nil, fmt.Errorf("--wait must not be negative, as %s is", o.wait)
	}
	config, err := o.hub.config()
	if err != nil {
		return nil, err
	}
	if err := o.hub.checkClusters(cmd.Context(), o.filter.Clusters); err != nil {
		return nil, err
	}
	mapper, err := o.hub.factory.ToRESTMapper()
	if err != nil {
		return nil, err
	}
	if len(args) > 0 {
		o.filter.Names = args[1:]
		if o.filter.Kind, err = kindFilter(cmd, mapper, args[0]); err != nil {
			return nil, err
		}
	}
	config = rest.CopyConfig(config)
	config.QPS = -1
	return client.New(config, client.Options{Scheme: external.NewScheme(), Mapper: mapper})
}

// kindFilter also takes the name of a kind that the hub no longer serves, as the listing prints it.
func kindFilter(cmd *cobra.Command, mapper meta.RESTMapper, name string) (func(schema.GroupKind) bool, error) {
	full, partial := schema.ParseResourceArg(name)
	served, err := mapper.KindFor(partial.WithVersion(""))
	if err != nil && full != nil {
		served, err = mapper.KindFor(*full)
	}
	if meta.IsNoMatchError(err) {
		cmd.PrintErrf("Warning: the hub has no resource type %q\n", name)
		return func(kind schema.GroupKind) bool { return strings.EqualFold(kind.String(), name) }, nil
	}
	return func(kind schema.GroupKind) bool { return kind == served.GroupKind() }, err
}

// confirm reports whether the user wants the listed copies deleted.
func (o *pruneOptions) confirm(cmd *cobra.Command, copies []prune.Copy) (bool, error) {
	switch {
	case o.yes:
		// Other verbs keep to one namespace unless they are told otherwise.
		narrow := o.filter.Namespace != "" || o.filter.Kind != nil && copies[0].Key.Namespace == ""
		if !narrow && !o.allNamespaces {
			return false, errors.New("nothing was deleted: --yes needs --namespace, --all-namespaces or a kind that has no namespace")
		}
		return true, nil
	case o.interactive:
		cmd.PrintErrf("\nDelete %s for good? [y/N] ", countOf(len(copies), "copy", "copies"))
		// No answer is a no.
		answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return true, nil
		}
		cmd.PrintErrln("Nothing was deleted.")
	default:
		cmd.PrintErrln("\nNothing was deleted. To delete these, add --interactive or --yes.")
	}
	return false, nil
}

// pruneListing returns the table, and what each deletion would do besides.
func pruneListing(copies []prune.Copy) string {
	rows := [][]string{{"NAMESPACE", "OBJECT", "CLUSTER", "STATE", "CAUSE", "REASON"}}
	var notes []string
	for _, c := range copies {
		name := strings.ToLower(c.Key.GroupKind().String()) + "/" + c.Key.Name
		// The reason quotes the member, which must not be able to forge a row.
		rows = append(rows, []string{c.Key.Namespace, name, c.Cluster, string(c.State), c.Cause, strings.Join(strings.Fields(c.Reason), " ")})
		for _, note := range c.Notes {
			notes = append(notes, fmt.Sprintf("  %s on %s %s\n", c.Key, c.Cluster, note))
		}
	}
	var text strings.Builder
	// Writing to a builder cannot fail.
	_ = printRows(&text, rows)
	if len(notes) > 0 {
		text.WriteString("\nIf it is pruned:\n" + strings.Join(notes, ""))
	}
	return text.String()
}
