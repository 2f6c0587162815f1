// Command flotilla runs a federation hub, alone or in a sandbox with simulated members.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // The image has no time zones, and a CronJob may name one.

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/logs"
	"github.com/flotilla-federation/flotilla/pkg/kube/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	if os.Getenv("GOGC") == "" {
		go paceCollector(ctx)
	}
	// Ctrl-C during a shutdown ends the process at once.
	context.AfterFunc(ctx, func() { signal.Reset(syscall.SIGINT) })

	err := newRootCommand().ExecuteContext(ctx)
	stop()
	klog.Flush()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	// Cobra would offer the global flags that Kubernetes registers on import.
	pflag.CommandLine = pflag.NewFlagSet("", pflag.ContinueOnError)

	var verbosity uint8
	root := &cobra.Command{
		Use:           "flotilla",
		Short:         "A multi-cluster federation control plane in one binary",
		Version:       version.Own(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			return logs.SetUp(command.Context(), verbosity)
		},
	}
	root.PersistentFlags().Uint8VarP(&verbosity, "v", "v", 0, "Log level. 0 logs Flotilla's own messages and all errors; 1 and up add Kubernetes' messages of that level.")
	root.AddCommand(newBackupCommand(), newRestoreCommand())
	root.AddCommand(newServeCommand(), newSandboxCommand(), newMemberCommand(), newCreatePKICommand(), newKubeconfigCommand(), newVersionCommand())
	return root
}
