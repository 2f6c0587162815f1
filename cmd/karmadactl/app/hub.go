package app

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/completion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/external"
)

const clusterResource = "clusters.cluster.karmada.io"

var errNoHub = errors.New("no hub is configured: use --kubeconfig or set KUBECONFIG")

// hub is the connection that the global flags describe.
type hub struct {
	flags   *genericclioptions.ConfigFlags
	factory cmdutil.Factory
}

func newHub(root *cobra.Command) *hub {
	config := genericclioptions.NewConfigFlags(true).WithDiscoveryBurst(300).WithDiscoveryQPS(50)
	h := &hub{flags: config, factory: newFactory(config)}

	flags := root.PersistentFlags()
	flags.StringVar(config.KubeConfig, "kubeconfig", "", "The hub's kubeconfig file. The default is $KUBECONFIG, or ~/.kube/config.")
	flags.StringVar(config.Context, "karmada-context", "", "The hub's context in the kubeconfig. The default is the current one.")
	flags.StringVarP(config.Namespace, "namespace", "n", "", "The namespace of the objects.")
	flags.StringVar(config.Impersonate, "karmada-as", "", "A user to impersonate on the hub.")
	flags.StringArrayVar(config.ImpersonateGroup, "karmada-as-group", nil, "A group to impersonate on the hub. It can be repeated.")
	flags.StringVar(config.ImpersonateUID, "karmada-as-uid", "", "A UID to impersonate on the hub.")
	flags.StringVar(config.Timeout, "request-timeout", "0", "How long to wait for one request to the hub, such as 30s. 0 sets no limit.")

	completeFlag(root, "karmada-context", completion.ListContextsInConfig)
	completeFlag(root, "namespace", func(prefix string) []string { return completion.CompGetResource(h.factory, "namespace", prefix) })
	return h
}

func completeFlag(cmd *cobra.Command, flag string, candidates func(prefix string) []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return candidates(prefix), cobra.ShellCompDirectiveNoFileComp
	}))
}

func (h *hub) completeCluster() cobra.CompletionFunc {
	return completion.ResourceNameCompletionFunc(h.factory, clusterResource)
}

// config does not fall back on localhost:8080, as kubectl's does.
func (h *hub) config() (*rest.Config, error) {
	config, err := h.flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the hub's kubeconfig: %w", err)
	}
	if raw, _ := h.flags.ToRawKubeConfigLoader().RawConfig(); len(raw.Clusters) == 0 && config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errNoHub
	}
	return config, nil
}

// clusters returns a client for Clusters alone, which needs no discovery.
func (h *hub) clusters() (client.Client, error) {
	config, err := h.config()
	if err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(clusterv1alpha1.GroupVersion.WithKind("Cluster"), meta.RESTScopeRoot)
	return client.New(config, client.Options{Scheme: external.NewScheme(), Mapper: mapper})
}
