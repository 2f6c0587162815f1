package app

import (
	"flag"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/kubectl/pkg/util/completion"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flotilla-federation/flotilla/pkg/kube/version"
)

const program = "karmadactl"

// NewCommand returns karmadactl with all its verbs. The caller prints the error that it returns.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	root := &cobra.Command{
		Use:           program,
		Short:         "Control a Flotilla hub and its member clusters",
		Version:       version.Own(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Suggestions would make an error several lines long.
		DisableSuggestions: true,
		PersistentPreRun: func(*cobra.Command, []string) {
			rest.SetDefaultWarningHandler(rest.NewWarningWriter(streams.ErrOut,
				rest.WarningWriterOptions{Deduplicate: true, Color: printers.AllowsColorOutput(streams.ErrOut)}))
			log.SetLogger(klog.Background())
			if !klog.V(1).Enabled() {
				// The libraries log the same failures that they return.
				klog.SetLogger(logr.Discard())
			}
		},
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)

	hub := newHub(root)
	logging := flag.NewFlagSet(program, flag.ContinueOnError)
	klog.InitFlags(logging)
	root.PersistentFlags().AddGoFlag(logging.Lookup("v"))

	addGroup(root, "Objects on the hub:", hubCommands(hub, streams)...)
	addGroup(root, "Looking at the hub and its members:", fleetCommands(hub, streams)...)
	addGroup(root, "Understanding and changing the fleet:", newWhy(hub), newPlan(hub, streams), newRollout(hub), newPrune(hub))
	addGroup(root, "Member clusters:", newJoin(hub), newUnjoin(hub), newPromote(hub), newCordon(hub), newUncordon(hub), newTaint(hub))
	addGroup(root, "Pull members:", newToken(hub), newRegister(), newUnregister(hub))
	root.AddCommand(newVersion(hub), newOptions())
	completion.SetFactoryForCompletion(hub.factory)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// oneCluster accepts exactly one argument, a cluster's name.
func oneCluster(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("%s takes one cluster name; see '%s --help'", cmd.Name(), cmd.CommandPath())
	}
	return nil
}

// report prints an outcome as kubectl does: "cluster/east cordoned".
func report(cmd *cobra.Command, cluster, outcome string, dryRun bool) {
	if dryRun {
		outcome += " (dry run)"
	}
	cmd.Printf("cluster/%s %s\n", cluster, outcome)
}
