package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/version"
	"github.com/flotilla-federation/flotilla/pkg/members/join"
)

func newRegister() *cobra.Command {
	var opts join.RegisterOptions
	var member memberFlags
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "register HOST:PORT",
		Short: "Add a member cluster whose agent connects to the hub",
		Long: `Add a member cluster, and install in it an agent that connects to the hub (Pull mode).

It needs a kubeconfig for the member only. The hub is known by its address, a token and the hash of its CA, all of
which "karmadactl token create --print-register-command" prints.`,
		Example: `  karmadactl register hub.example.com:5443 --token TOKEN --discovery-token-ca-cert-hash sha256:HASH \
    --cluster-name east --kubeconfig east.kubeconfig --karmada-agent-image IMAGE`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Address = args[0]
			if timeout <= 0 {
				return errors.New("--timeout must be positive")
			}
			config, name, err := member.current()
			if err != nil {
				return err
			}
			opts.Name = cmp.Or(opts.Name, name)
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("--timeout=%s has passed", timeout))
			defer cancel()
			if err := join.Register(ctx, config, opts); err != nil {
				return fmt.Errorf("cannot register %q: %w", opts.Name, err)
			}
			report(cmd, opts.Name, "registered", opts.DryRun)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&member.kubeconfig, "kubeconfig", "", "The member's kubeconfig file. The default is $KUBECONFIG, or ~/.kube/config.")
	flags.StringVar(&member.context, "context", "", "The member's context in the kubeconfig. The default is the current one.")
	flags.StringVarP(&opts.Namespace, "namespace", "n", object.SystemNamespace, "The namespace of the agent on the member.")
	flags.StringVar(&opts.Token, "token", "", "A bootstrap token of the hub.")
	flags.StringSliceVar(&opts.CAHashes, "discovery-token-ca-cert-hash", nil, "The hash of the public key of the hub's CA, as sha256:HEX. One of several must match.")
	flags.BoolVar(&opts.Unpinned, "discovery-token-unsafe-skip-ca-verification", false, "Do without the hash. Anybody who knows the token can then pose as the hub.")
	flags.StringVar(&opts.Name, "cluster-name", "", "The name of the Cluster. The default is that of the context's cluster.")
	flags.StringVar(&opts.Provider, "cluster-provider", "", "Who hosts the member.")
	flags.StringVar(&opts.Region, "cluster-region", "", "The member's region.")
	flags.StringSliceVar(&opts.Zones, "cluster-zones", nil, "The member's zones, separated by commas.")
	flags.StringVar(&opts.Image, "karmada-agent-image", "flotilla-agent:"+imageTag(version.Own()), "The agent's image, as the member can pull it.")
	flags.Int32Var(&opts.Replicas, "karmada-agent-replicas", 1, "The number of the agent's pods.")
	flags.DurationVar(&timeout, "timeout", 5*time.Minute, "How long the command may take.")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "Check that the cluster can register, and change nothing.")
	return cmd
}

// imageTag drops the characters that Go's versions may have and a tag may not.
func imageTag(version string) string {
	return cmp.Or(strings.NewReplacer("(", "", ")", "", "+", "_").Replace(version), "devel")
}

// current returns the member's configuration, and what its kubeconfig calls the cluster.
func (f memberFlags) current() (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, "", fmt.Errorf("reading the member's kubeconfig: %w", err)
	}
	if f.context = cmp.Or(f.context, kubeconfig.CurrentContext); f.context == "" {
		return nil, "", errors.New("no member is named: use --kubeconfig with a current context, or --context")
	}
	config, err := f.config("")
	if err != nil {
		return nil, "", err
	}
	return config, kubeconfig.Contexts[f.context].Cluster, nil
}

func newUnregister(hub *hub) *cobra.Command {
	var opts join.UnjoinOptions
	cmd := &cobra.Command{
		Use:   "unregister NAME",
		Short: "Remove a member cluster and its agent",
		Long: `Remove a Pull member cluster, and list what stays on it.

Its agent deletes the copies that the hub placed on the member, except namespaces. A member that is not ready is
left as it is. With --cluster-kubeconfig or --cluster-context, the agent is then deleted too.`,
		Example: "  karmadactl unregister east --cluster-kubeconfig east.kubeconfig",
	}
	cmd.Flags().StringVarP(&opts.Namespace, "namespace", "n", object.SystemNamespace, "The namespace of the agent on the member.")
	return removal(cmd, hub, &opts, join.Unregister)
}
