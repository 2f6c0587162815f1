package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/completion"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// The values of --operation-scope.
const (
	scopeFlag    = "operation-scope"
	scopeHub     = "karmada"
	scopeMembers = "members"
	scopeAll     = "all"
)

// reachTimeout is the wait for a member's first answer, unless --request-timeout sets another.
const reachTimeout = 20 * time.Second

// scope is a flag that says where a verb acts. Its value is empty until it is given.
type scope struct {
	value   string
	allowed []string
}

func addScope(cmd *cobra.Command, clusterFlag string, allowed ...string) *scope {
	s := &scope{allowed: allowed}
	cmd.Flags().VarP(s, scopeFlag, "s", fmt.Sprintf("Where to act: %s. The default is %s, which is the hub, or %s if --%s is given.",
		strings.Join(allowed, ", "), scopeHub, scopeMembers, clusterFlag))
	completeFlag(cmd, scopeFlag, func(string) []string { return allowed })
	return s
}

func (s *scope) String() string { return s.value }
func (s *scope) Type() string   { return "scope" }

func (s *scope) Set(value string) error {
	if !slices.Contains(s.allowed, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(s.allowed, ", "))
	}
	s.value = value
	return nil
}

// resolve returns the scope in effect, given whether members were named.
func (s *scope) resolve(cmd *cobra.Command, named bool) string {
	switch {
	case s.value == "" && named:
		return scopeMembers
	case s.value == scopeHub && named:
		cmd.PrintErrf("Warning: --%s=%s asks the hub alone, not the clusters that are named\n", scopeFlag, scopeHub)
	}
	return cmp.Or(s.value, scopeHub)
}

func (h *hub) completeClusterFlag(cmd *cobra.Command, flag string) {
	completeFlag(cmd, flag, func(prefix string) []string { return completion.CompGetResource(h.factory, clusterResource, prefix) })
}

// onOneMember gives one of kubectl's verbs the flag --cluster, which sends its requests through the hub's proxy.
// A verb that needs a running container cannot do without it.
func (h *hub) onOneMember(cmd *cobra.Command, required bool) *cobra.Command {
	cluster := cmd.Flags().StringP("cluster", "C", "", "The member cluster to act on.")
	h.completeClusterFlag(cmd, "cluster")
	scope := addScope(cmd, "cluster", scopeHub, scopeMembers)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := h.config(); err != nil {
			return err
		}
		switch where := scope.resolve(cmd, *cluster != ""); {
		case where == scopeHub && required:
			return errors.New("the hub runs no containers: name a member with --cluster")
		case where == scopeHub:
			return nil
		case *cluster == "":
			return fmt.Errorf("--%s=%s needs --cluster", scopeFlag, scopeMembers)
		}
		if err := checkClusterName(*cluster); err != nil {
			return err
		}
		h.flags.WrapConfigFn = throughProxy(*cluster)
		// In kubectl's words, as the verb's own errors are.
		cmdutil.CheckErr(reach(cmd.Context(), h.factory))
		return nil
	}
	if complete := cmd.ValidArgsFunction; complete != nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if checkClusterName(*cluster) == nil {
				h.flags.WrapConfigFn = throughProxy(*cluster)
			}
			return complete(cmd, args, prefix)
		}
	}
	return cmd
}

func checkClusterName(name string) error {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return fmt.Errorf("%q is not the name of a cluster: %s", name, problems[0])
	}
	return nil
}

func proxyPath(cluster string) string {
	return "/apis/" + clusterv1alpha1.GroupVersion.String() + "/clusters/" + cluster + "/proxy"
}

func throughProxy(cluster string) func(*rest.Config) *rest.Config {
	return func(hub *rest.Config) *rest.Config {
		config := rest.CopyConfig(hub)
		config.Host = strings.TrimSuffix(config.Host, "/") + proxyPath(cluster)
		return config
	}
}

// memberFactory returns clients for a member, with the hub's credentials and namespace.
func (h *hub) memberFactory(cluster string) cmdutil.Factory {
	flags := genericclioptions.NewConfigFlags(true).WithDiscoveryBurst(300).WithDiscoveryQPS(50).WithWrapConfigFn(throughProxy(cluster))
	flags.KubeConfig, flags.Context, flags.Namespace, flags.Timeout = h.flags.KubeConfig, h.flags.Context, h.flags.Namespace, h.flags.Timeout
	flags.Impersonate, flags.ImpersonateGroup, flags.ImpersonateUID = h.flags.Impersonate, h.flags.ImpersonateGroup, h.flags.ImpersonateUID
	return newFactory(flags)
}

// newFactory returns a factory whose configurations have the defaults that exec and attach count on.
func newFactory(flags *genericclioptions.ConfigFlags) cmdutil.Factory {
	return cmdutil.NewFactory(cmdutil.NewMatchVersionFlags(flags))
}

// reach returns the reason why a server cannot be used. Discovery would hide it, and say that no kind exists.
func reach(ctx context.Context, factory cmdutil.Factory) error {
	config, err := factory.ToRESTConfig()
	if err != nil {
		return err
	}
	config.Timeout = cmp.Or(config.Timeout, reachTimeout)
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return client.RESTClient().Get().AbsPath("/version").Do(ctx).Error()
}
