package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"

	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

func newToken(hub *hub) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Manage the bootstrap tokens with which pull members register",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTokenCreate(hub), newTokenList(hub), newTokenDelete(hub))
	return cmd
}

func (h *hub) coreClient() (*corev1client.CoreV1Client, error) {
	config, err := h.config()
	if err != nil {
		return nil, err
	}
	return corev1client.NewForConfig(config)
}

func newTokenCreate(hub *hub) *cobra.Command {
	var token bootstrap.Token
	var ttl time.Duration
	var printCommand bool
	cmd := &cobra.Command{
		Use:               "create [TOKEN]",
		Short:             "Create a bootstrap token, at random unless one is given",
		Example:           "  karmadactl token create --ttl 1h --print-register-command",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if ttl < 0 {
				return errors.New("--ttl must not be negative")
			} else if ttl > 0 {
				token.Expires = time.Now().Add(ttl)
			}
			if len(args) > 0 {
				token.Value = args[0]
			} else if token.Value, err = tokenutil.GenerateBootstrapToken(); err != nil {
				return err
			}
			secret, err := token.Secret()
			if err != nil {
				return err
			}
			core, err := hub.coreClient()
			if err != nil {
				return err
			}
			output := token.Value
			if printCommand {
				if output, err = registerCommand(cmd.Context(), core, token.Value); err != nil {
					return err
				}
			}
			if _, err := core.Secrets(secret.Namespace).Create(cmd.Context(), secret, metav1.CreateOptions{}); err != nil {
				return fmt.Errorf("cannot create the token: %w", err)
			}
			cmd.Println(output)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.DurationVar(&ttl, "ttl", 24*time.Hour, "How long the token lasts. 0 means for ever.")
	flags.StringVar(&token.Description, "description", "", "What the token is for.")
	flags.StringSliceVar(&token.Groups, "groups", []string{bootstrap.TokenGroup}, "The token's groups, which start with system:bootstrappers:. The default one may register members.")
	flags.StringSliceVar(&token.Usages, "usages", bootstrapapi.KnownTokenUsages, "What the token can be used for. Registering needs both.")
	flags.BoolVar(&printCommand, "print-register-command", false, "Print the whole register command, with the hub's address and the hash of its CA.")
	return cmd
}

// registerCommand names the address that the hub publishes: the kubeconfig's may be one that only this machine reaches.
func registerCommand(ctx context.Context, core corev1client.CoreV1Interface, token string) (string, error) {
	info, err := core.ConfigMaps(metav1.NamespacePublic).Get(ctx, bootstrapapi.ConfigMapClusterInfo, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading the hub's cluster-info: %w", err)
	}
	server, authorities, err := bootstrap.ReadClusterInfo(info.Data)
	if err != nil {
		return "", err
	}
	address, err := url.Parse(server)
	if err != nil {
		return "", fmt.Errorf("reading the address in cluster-info: %w", err)
	}
	var hashes []string
	for _, ca := range authorities {
		hashes = append(hashes, bootstrap.Hash(ca))
	}
	return fmt.Sprintf("%s register %s --token %s --discovery-token-ca-cert-hash %s",
		program, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")), token, strings.Join(hashes, ",")), nil
}

func newTokenList(hub *hub) *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "List the bootstrap tokens",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			core, err := hub.coreClient()
			if err != nil {
				return err
			}
			secrets, err := core.Secrets(metav1.NamespaceSystem).List(cmd.Context(), metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)})
			if err != nil {
				return fmt.Errorf("cannot list the tokens: %w", err)
			}
			table := printers.GetNewTabWriter(cmd.OutOrStdout())
			_, _ = fmt.Fprintln(table, "TOKEN\tTTL\tEXPIRES\tUSAGES\tDESCRIPTION\tEXTRA GROUPS")
			for _, secret := range secrets.Items {
				if token, err := bootstrap.TokenIn(&secret); err != nil {
					cmd.PrintErrf("Warning: Secret %s is no usable token: %v\n", secret.Name, err)
				} else {
					printToken(table, token)
				}
			}
			return table.Flush()
		},
	}
}

func printToken(table io.Writer, token bootstrap.Token) {
	const none = "<none>"
	ttl, expires := "<forever>", "<never>"
	if !token.Expires.IsZero() {
		ttl, expires = duration.ShortHumanDuration(time.Until(token.Expires)), token.Expires.Format(time.RFC3339)
	}
	description := printers.EscapeTerminal(strings.Join(strings.Fields(token.Description), " "))
	_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", token.Value, ttl, expires,
		cmp.Or(strings.Join(token.Usages, ","), none), cmp.Or(description, none), cmp.Or(strings.Join(token.Groups, ","), none))
}

func newTokenDelete(hub *hub) *cobra.Command {
	return &cobra.Command{
		Use:               "delete TOKEN...",
		Short:             "Delete bootstrap tokens, given whole or by their id",
		Long:              "Delete bootstrap tokens, given whole or by their id. Members that registered with them stay.",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			for i, arg := range args {
				if !tokenutil.IsValidBootstrapTokenID(arg) && !tokenutil.IsValidBootstrapToken(arg) {
					return fmt.Errorf("argument %d is neither a token nor the six characters of its id", i+1)
				}
			}
			core, err := hub.coreClient()
			if err != nil {
				return err
			}
			for _, arg := range args {
				id, _, _ := strings.Cut(arg, ".")
				if err := core.Secrets(metav1.NamespaceSystem).Delete(cmd.Context(), tokenutil.BootstrapTokenSecretName(id), metav1.DeleteOptions{}); err != nil {
					return fmt.Errorf("cannot delete token %q: %w", id, err)
				}
				cmd.Printf("bootstrap token %q deleted\n", id)
			}
			return nil
		},
	}
}
