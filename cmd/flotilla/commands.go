package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flotilla-federation/flotilla/cmd/flotilla/hub"
	"github.com/flotilla-federation/flotilla/cmd/flotilla/sandbox"
	"github.com/flotilla-federation/flotilla/cmd/flotilla/sandbox/member"
	"github.com/flotilla-federation/flotilla/pkg/controlplane"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
	"github.com/flotilla-federation/flotilla/pkg/kube/version"
)

func newServeCommand() *cobra.Command {
	var options hub.Options
	command := &cobra.Command{
		Use:   sandbox.HubCommand + " --data-dir DIR",
		Short: "Run a hub",
		Long: `Run a hub: etcd, the Kubernetes API server and every federation controller.

The hub makes its own certificates and writes DIR/admin.kubeconfig. Its /readyz
answers "ok" once the federation APIs can be used.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return hub.Run(command.Context(), options)
		},
	}
	options.AddFlags(command.Flags())
	return command
}

func newSandboxCommand() *cobra.Command {
	var options sandbox.Options
	hubFlags := pflag.NewFlagSet("hub", pflag.ContinueOnError)
	new(hub.FederationOptions).AddFlags(hubFlags)
	command := &cobra.Command{
		Use:   "sandbox",
		Short: "Run a hub and member clusters on this machine",
		Long: `Run a hub and joined member clusters on loopback, until Ctrl-C.

Each member is a real Kubernetes control plane whose nodes are simulated: pods
start at once and run no containers. A line that starts with "ready" names the
kubeconfig, which has a context for the hub and for each member.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.MemberArgs = givenFlags(command.InheritedFlags())
			options.HubArgs = append(givenFlags(hubFlags), options.MemberArgs...)
			return sandbox.Run(command.Context(), options, command.OutOrStdout())
		},
	}
	options.AddFlags(command.Flags())
	command.Flags().AddFlagSet(hubFlags)
	return command
}

// givenFlags returns the arguments that repeat what the user set.
func givenFlags(flags *pflag.FlagSet) []string {
	var args []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			args = append(args, fmt.Sprintf("--%s=%s", flag.Name, flag.Value))
		}
	})
	return args
}

func newMemberCommand() *cobra.Command {
	var options controlplane.Options
	var number, nodes int
	command := &cobra.Command{
		Use:    sandbox.MemberCommand,
		Short:  "Run one member of a sandbox",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return member.Run(command.Context(), options, number, nodes)
		},
	}
	options.AddFlags(command.Flags())
	command.Flags().IntVar(&number, "number", 1, "The member's number, which gives its name and its address ranges.")
	command.Flags().IntVar(&nodes, "nodes", 1, "Number of simulated nodes.")
	return command
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of Flotilla and of the Kubernetes in it",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "flotilla %s (Kubernetes %s, %s, %s/%s)\n",
				version.Own(), apiserver.KubernetesVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

func newKubeconfigCommand() *cobra.Command {
	var dataDir string
	command := &cobra.Command{
		Use:   "kubeconfig --data-dir DIR",
		Short: "Print a hub's admin.kubeconfig",
		Long: `Print DIR/admin.kubeconfig, which gives every permission on the hub.

It is for "kubectl exec" in an image that has no other program.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if dataDir == "" {
				return errors.New("--data-dir is required")
			}
			kubeconfig, err := os.ReadFile(filepath.Join(dataDir, controlplane.AdminKubeconfig))
			if err != nil {
				return fmt.Errorf("cannot read the kubeconfig that a hub writes as it starts: %w", err)
			}
			_, err = command.OutOrStdout().Write(kubeconfig)
			return err
		},
	}
	command.Flags().StringVar(&dataDir, "data-dir", "", "The hub's data folder. Required.")
	return command
}

func newCreatePKICommand() *cobra.Command {
	return &cobra.Command{
		Use:   "create-pki DIR",
		Short: "Make the keys that the replicas of a hub share",
		Long: `Make a folder for "flotilla serve --pki-dir": a certificate authority, the key
that signs tokens and the key to the stored Secrets. Files that exist are kept.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			keys := pki.Keys(args[0])
			if _, err := keys.Ensure(hub.Name, time.Now()); err != nil {
				return err
			}
			_, err := fmt.Fprintln(command.OutOrStdout(), strings.Join(keys.Files(), "\n"))
			return err
		},
	}
}
