package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flotilla-federation/flotilla/pkg/controlplane"
)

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
