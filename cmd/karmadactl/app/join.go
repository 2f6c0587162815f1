package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/join"
)

func newJoin(hub *hub) *cobra.Command {
	var opts join.Options
	var member memberFlags
	cmd := &cobra.Command{
		Use:   "join NAME",
		Short: "Add a member cluster to the hub",
		Long: `Add a member cluster, to which the hub then connects (Push mode).

The member gets a ServiceAccount with full rights, and the hub keeps its token. A join that fails or is
interrupted removes what it created. The command does not wait for the cluster to be Ready.`,
		Example:           "  karmadactl join east --cluster-kubeconfig east.kubeconfig --cluster-region us-east",
		Args:              oneCluster,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Name = args[0]
			hubConfig, err := hub.config()
			if err != nil {
				return err
			}
			memberConfig, err := member.config("")
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			if err := join.Join(ctx, hubConfig, memberConfig, opts); err != nil {
				return fmt.Errorf("cannot join %q: %w", opts.Name, err)
			}
			report(cmd, opts.Name, "joined", opts.DryRun)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&member.kubeconfig, "cluster-kubeconfig", "", "The member's kubeconfig file. The default is $KUBECONFIG, or ~/.kube/config.")
	flags.StringVar(&member.context, "cluster-context", "", "The member's context in its kubeconfig. The default is the current one.")
	flags.StringVar(&opts.Namespace, "cluster-namespace", object.ClusterNamespace, "The namespace of the credentials, on the member and on the hub.")
	flags.StringVar(&opts.Provider, "cluster-provider", "", "Who hosts the member.")
	flags.StringVar(&opts.Region, "cluster-region", "", "The member's region.")
	flags.StringSliceVar(&opts.Zones, "cluster-zones", nil, "The member's zones, separated by commas.")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "Check that the cluster can join, and change nothing.")
	return cmd
}

func newUnjoin(hub *hub) *cobra.Command {
	var opts join.UnjoinOptions
	cmd := &cobra.Command{
		Use:   "unjoin NAME",
		Short: "Remove a member cluster from the hub",
		Long: `Remove a Push member cluster, and list what stays on it.

The hub deletes the copies that it placed on the member, except namespaces and those that hold data or are protected.
A member that is not ready is left as it is. With --cluster-kubeconfig or --cluster-context, the hub's accounts on the member are deleted too.`,
		Example: `  # Empty a member and remove it
  karmadactl unjoin east --cluster-kubeconfig east.kubeconfig

  # Remove a member and leave its workloads running
  karmadactl unjoin east --preserve`,
	}
	cmd.Flags().StringVar(&opts.Namespace, "cluster-namespace", "", "The namespace of the hub's accounts on the member. The default is the one used to join.")
	return removal(cmd, hub, &opts, join.Unjoin)
}

// removal gives unjoin and unregister all that they share.
func removal(cmd *cobra.Command, hub *hub, opts *join.UnjoinOptions,
	remove func(ctx context.Context, hub, member *rest.Config, opts join.UnjoinOptions) ([]join.Leftover, error),
) *cobra.Command {
	var member memberFlags
	cmd.Args, cmd.ValidArgsFunction = oneCluster, hub.completeCluster()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.Name = args[0]
		hubConfig, err := hub.config()
		if err != nil {
			return err
		}
		var memberConfig *rest.Config
		if member != (memberFlags{}) {
			if memberConfig, err = member.config(opts.Name); err != nil {
				return err
			}
		}
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		left, err := remove(ctx, hubConfig, memberConfig, *opts)
		if err != nil {
			printLeftovers(cmd.OutOrStdout(), opts.Name, left)
			return fmt.Errorf("cannot %s %q: %w", cmd.Name(), opts.Name, err)
		}
		report(cmd, opts.Name, cmd.Name()+"ed", opts.DryRun)
		printLeftovers(cmd.OutOrStdout(), opts.Name, left)
		return nil
	}
	flags := cmd.Flags()
	flags.StringVar(&member.kubeconfig, "cluster-kubeconfig", "", "The member's kubeconfig file.")
	flags.StringVar(&member.context, "cluster-context", "", "The member's context in its kubeconfig. The default is the one called NAME, or else the current one.")
	flags.DurationVar(&opts.Wait, "wait", time.Minute, "How long the command may take.")
	flags.BoolVar(&opts.Preserve, "preserve", false, "Leave every copy running on the member.")
	flags.BoolVar(&opts.Force, "force", false, "Remove the Cluster even if the member has not confirmed its removals within --wait.")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "Check that the cluster can be removed, and change nothing.")
	return cmd
}

func printLeftovers(out io.Writer, cluster string, left []join.Leftover) {
	for _, group := range left {
		_, _ = fmt.Fprintf(out, "Left behind on %s: %s\n", cluster, group.Why)
		for _, name := range group.Objects {
			_, _ = fmt.Fprintf(out, "  %s\n", printers.EscapeTerminal(name))
		}
	}
}

// memberFlags say how to reach a member directly.
type memberFlags struct {
	kubeconfig, context string
}

// config uses the context that the flag names, else preferred if there is one of that name, else the current one.
func (f memberFlags) config(preferred string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the member's kubeconfig: %w", err)
	}
	if kubeconfig.Contexts[preferred] == nil {
		preferred = ""
	}
	name := cmp.Or(f.context, preferred, kubeconfig.CurrentContext)
	if name == "" {
		return nil, errors.New("no member is named: use --cluster-kubeconfig with a current context, or --cluster-context")
	}
	if kubeconfig.Contexts[name] == nil {
		return nil, fmt.Errorf("the member's kubeconfig has no context %q", name)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the member's kubeconfig: %w", err)
	}
	return config, nil
}

// interruptible ends its context on a first Ctrl-C, so that the command can clean up. A later one ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	// Not at once: programs such as timeout deliver one interrupt twice, to the process and to its group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}
