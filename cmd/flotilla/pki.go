package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-federation/flotilla/cmd/flotilla/hub"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
)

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
