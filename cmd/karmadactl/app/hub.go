package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/scheme"
	"k8s.io/kubectl/pkg/util/completion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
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

// ask posts a question to one of the hub's review resources, and decodes the answer.
func (h *hub) ask(ctx context.Context, resource string, question, answer any) error {
	config, err := h.config()
	if err != nil {
		return err
	}
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	api, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return err
	}
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	result := api.Post().AbsPath(reviewv1alpha1.Path(resource)).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx)
	if status, ok := errors.AsType[*apierrors.StatusError](result.Error()); ok && apierrors.IsNotFound(status) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == "" {
		return fmt.Errorf("the server does not serve %s: it is no Flotilla hub, or an older one", reviewv1alpha1.GroupVersion)
	} else if result.Error() != nil {
		return result.Error()
	}
	// Its error has been seen above.
	body, _ = result.Raw()
	return kjson.Unmarshal(body, answer)
}
