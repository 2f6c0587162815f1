package app

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/flotilla-federation/flotilla/pkg/kube/version"
)

func newVersion(hub *hub) *cobra.Command {
	var clientOnly bool
	cmd := &cobra.Command{
		Use:               "version",
		Short:             "Print the versions of karmadactl and of the hub",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.Printf("%s version: %s\n", program, version.Own())
			// Scripts written for Karmada's client look for these fields.
			defer cmd.Printf("Build: GitVersion:%q, GoVersion:%q, Platform:%q\n", version.Own(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
			if clientOnly {
				return nil
			}
			config, err := hub.config()
			if errors.Is(err, errNoHub) {
				return nil
			} else if err != nil {
				return err
			}
			config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
			client, err := discovery.NewDiscoveryClientForConfig(config)
			if err != nil {
				return err
			}
			server, err := client.ServerVersionWithContext(cmd.Context())
			if err != nil {
				return fmt.Errorf("asking the hub for its version: %w", err)
			}
			cmd.Printf("Server version: Kubernetes %s\n", server.GitVersion)
			return nil
		},
	}
	cmd.Flags().BoolVar(&clientOnly, "client", false, "Do not ask the hub.")
	return cmd
}
