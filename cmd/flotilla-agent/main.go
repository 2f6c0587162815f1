// Command flotilla-agent runs inside a member: as its pull agent, its training controller, or both.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/logs"
	"github.com/flotilla-federation/flotilla/pkg/kube/version"
	"github.com/flotilla-federation/flotilla/pkg/members/pull"
	"github.com/flotilla-federation/flotilla/pkg/members/trainer"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	// Ctrl-C during a shutdown ends the process at once.
	context.AfterFunc(ctx, func() { signal.Reset(syscall.SIGINT) })

	err := newCommand().ExecuteContext(ctx)
	stop()
	klog.Flush()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

type options struct {
	training                           bool
	kubeconfig, context, clusterDomain string
	verbosity                          uint8
	cluster, hubSecret, healthAddress  string
}

func newCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:           "flotilla-agent",
		Short:         "Run what a hub places on this cluster, or run its TFJobs and PyTorchJobs with no hub",
		Example:       "  flotilla-agent --cluster-name east\n  flotilla-agent --training-controller --kubeconfig ~/.kube/config",
		Args:          cobra.NoArgs,
		Version:       version.Own(),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(command *cobra.Command, _ []string) error { return o.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringVar(&o.cluster, "cluster-name", "", "The name under which the cluster is registered with its hub.")
	flags.StringVar(&o.hubSecret, "hub-secret", "karmada-system/karmada-kubeconfig", "NAMESPACE/NAME of the cluster's Secret that holds the hub's kubeconfig.")
	flags.StringVar(&o.healthAddress, "health-address", "", "Where to serve /healthz and /metrics over plain HTTP, such as :8080. By default nowhere.")
	flags.BoolVar(&o.training, "training-controller", false, "Install the CRDs of TFJob and PyTorchJob in the cluster, and run its jobs, whatever a hub says.")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "The cluster's kubeconfig. By default $KUBECONFIG, or else the service account of the agent's pod.")
	flags.StringVar(&o.context, "context", "", "The context of the kubeconfig, if not its current one.")
	flags.StringVar(&o.clusterDomain, "cluster-domain", os.Getenv(trainer.ClusterDomainVariable),
		"The DNS domain that follows .svc in TF_CONFIG, such as cluster.local. By default $CUSTOM_CLUSTER_DOMAIN, or none.")
	flags.Uint8VarP(&o.verbosity, "v", "v", 0, "Log level. 0 logs Flotilla's own messages and all errors; 1 and up add Kubernetes' messages of that level.")
	return command
}

func (o options) run(ctx context.Context) error {
	if !o.training && o.cluster == "" {
		return errors.New("there is nothing to do: pass --training-controller or --cluster-name")
	}
	if problems := validation.IsDNS1123Label(o.cluster); o.cluster != "" && len(problems) > 0 {
		return fmt.Errorf("the cluster name %q is not valid: %s", o.cluster, strings.Join(problems, "; "))
	}
	var secret types.NamespacedName
	secret.Namespace, secret.Name, _ = strings.Cut(o.hubSecret, "/")
	if len(validation.IsDNS1123Label(secret.Namespace))+len(validation.IsDNS1123Subdomain(secret.Name)) > 0 {
		return fmt.Errorf("--hub-secret must be NAMESPACE/NAME, not %q", o.hubSecret)
	}
	if problems := validation.IsDNS1123Subdomain(o.clusterDomain); o.clusterDomain != "" && len(problems) > 0 {
		return fmt.Errorf("the cluster domain %q is not valid: %s", o.clusterDomain, strings.Join(problems, "; "))
	}
	// Not ~/.kube/config: the agent installs CRDs, and should not do so in whichever cluster was used last.
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: o.kubeconfig, Precedence: filepath.SplitList(os.Getenv(clientcmd.RecommendedConfigPathEnvVar))}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: o.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("there is no cluster to work on: pass --kubeconfig, or run in a pod with a service account")
	} else if err != nil {
		return err
	}
	if err := logs.SetUp(ctx, o.verbosity); err != nil {
		return err
	}

	parts, ctx := errgroup.WithContext(ctx)
	if o.healthAddress != "" {
		listener, err := net.Listen("tcp", o.healthAddress)
		if err != nil {
			return fmt.Errorf("--health-address: %w", err)
		}
		parts.Go(func() error { return serveHealth(ctx, listener) })
	}
	if o.training {
		parts.Go(func() error { return trainer.Run(ctx, config, trainer.Options{ClusterDomain: o.clusterDomain}) })
	}
	if o.cluster != "" {
		agent := pull.Options{Cluster: o.cluster, Member: config, Secret: secret, ClusterDomain: o.clusterDomain, NoTrainer: o.training}
		parts.Go(func() error { return pull.Run(ctx, agent) })
	}
	return parts.Wait()
}
