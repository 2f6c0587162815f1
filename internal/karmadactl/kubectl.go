package karmadactl

import (
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/apply"
	deletecmd "k8s.io/kubectl/pkg/cmd/delete"
	"k8s.io/kubectl/pkg/cmd/describe"
	"k8s.io/kubectl/pkg/cmd/get"
	"k8s.io/kubectl/pkg/util/completion"
)

// kubectlCommands returns the verbs that are kubectl's own, aimed at the hub.
func kubectlCommands(hub *hub, streams genericiooptions.IOStreams) []*cobra.Command {
	factory := hub.factory
	// The errors of get and describe point to api-resources, a verb that only kubectl has.
	getCmd := get.NewCmdGet("kubectl", factory, streams)
	getCmd.ValidArgsFunction = completion.ResourceTypeAndNameCompletionFunc(factory)
	commands := []*cobra.Command{
		withHelp(getCmd, "Display objects on the hub", `  # List the member clusters, with their regions and addresses
  karmadactl get clusters -o wide

  # List the bindings of every namespace
  karmadactl get resourcebindings -A

  # Print one Deployment as YAML
  karmadactl get deployment web -o yaml`),
		withHelp(describe.NewCmdDescribe("kubectl", factory, streams), "Show the details and Events of objects on the hub", `  # Show a member's conditions, APIs and resources
  karmadactl describe cluster east

  # Show where a Deployment was placed
  karmadactl describe resourcebinding web-deployment`),
		withHelp(apply.NewCmdApply(program, factory, streams), "Create or update objects on the hub from files or standard input", `  # Apply a workload and its policy
  karmadactl apply -f web.yaml -f policy.yaml

  # Apply a kustomization
  karmadactl apply -k overlays/production`),
		withHelp(deletecmd.NewCmdDelete(factory, streams), "Delete objects from the hub, and so their copies from the members", `  # Delete a Deployment everywhere
  karmadactl delete deployment web

  # Delete what a file describes
  karmadactl delete -f web.yaml`),
	}
	for _, cmd := range commands {
		cmd.PreRunE = func(*cobra.Command, []string) error {
			_, err := hub.config()
			return err
		}
	}
	return commands
}

// withHelp replaces help that is about the pods and nodes of one cluster.
func withHelp(cmd *cobra.Command, short, example string) *cobra.Command {
	cmd.Short, cmd.Long, cmd.Example = short, short+".", example
	rename(cmd)
	return cmd
}

// kubectlWord leaves alone names such as the field manager kubectl-client-side-apply.
var kubectlWord = regexp.MustCompile(`(^|[\s'"])kubectl(\s)`)

func rename(cmd *cobra.Command) {
	replace := func(text *string) { *text = kubectlWord.ReplaceAllString(*text, "${1}"+program+"${2}") }
	replace(&cmd.Long)
	replace(&cmd.Example)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { replace(&flag.Usage) })
	for _, child := range cmd.Commands() {
		rename(child)
	}
}
