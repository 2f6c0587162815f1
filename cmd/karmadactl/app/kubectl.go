package app

import (
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/annotate"
	"k8s.io/kubectl/pkg/cmd/apiresources"
	"k8s.io/kubectl/pkg/cmd/attach"
	"k8s.io/kubectl/pkg/cmd/create"
	deletecmd "k8s.io/kubectl/pkg/cmd/delete"
	"k8s.io/kubectl/pkg/cmd/describe"
	"k8s.io/kubectl/pkg/cmd/edit"
	"k8s.io/kubectl/pkg/cmd/exec"
	"k8s.io/kubectl/pkg/cmd/explain"
	"k8s.io/kubectl/pkg/cmd/label"
	"k8s.io/kubectl/pkg/cmd/logs"
	"k8s.io/kubectl/pkg/cmd/patch"
)

// hubCommands returns kubectl's verbs that change objects, aimed at the hub.
func hubCommands(hub *hub, streams genericiooptions.IOStreams) []*cobra.Command {
	factory := hub.factory
	return needingHub(hub,
		newApply(hub, streams),
		withHelp(create.NewCmdCreate(factory, streams), "Create objects on the hub", `  karmadactl create -f policy.yaml
  karmadactl create deployment web --image=nginx --replicas=6`),
		withHelp(edit.NewCmdEdit(factory, streams), "Edit an object on the hub in $KUBE_EDITOR or $EDITOR", `  karmadactl edit propagationpolicy web`),
		withHelp(patch.NewCmdPatch(factory, streams), "Change fields of an object on the hub", `  karmadactl patch deployment web -p '{"spec":{"replicas":9}}'`),
		withHelp(label.NewCmdLabel(factory, streams), "Change the labels of objects on the hub", `  karmadactl label cluster east tier=gold
  karmadactl label cluster east tier-`),
		withHelp(annotate.NewCmdAnnotate(program, factory, streams), "Change the annotations of objects on the hub", `  karmadactl annotate deployment web owner=shop`),
		withHelp(deletecmd.NewCmdDelete(factory, streams), "Delete objects from the hub, and so their copies from the members", `  # Delete a Deployment everywhere
  karmadactl delete deployment web

  # Delete what a file describes
  karmadactl delete -f web.yaml`),
	)
}

// fleetCommands returns kubectl's verbs that can be aimed at members too.
func fleetCommands(hub *hub, streams genericiooptions.IOStreams) []*cobra.Command {
	factory := hub.factory
	anywhere := func(cmd *cobra.Command) *cobra.Command { return hub.onOneMember(cmd, false) }
	onMember := func(cmd *cobra.Command) *cobra.Command { return hub.onOneMember(cmd, true) }
	return needingHub(hub,
		newGet(hub, streams),
		withHelp(anywhere(describe.NewCmdDescribe(program, factory, streams)), "Show the details and Events of objects on the hub or on a member", `  # Show a member's conditions, APIs and resources
  karmadactl describe cluster east

  # Show where a Deployment was placed
  karmadactl describe resourcebinding web-deployment

  # Show its pods on one member
  karmadactl describe pods -l app=web --cluster=east`),
		withHelp(onMember(logs.NewCmdLogs(factory, streams)), "Print the log of a container on a member", `  karmadactl logs deployment/web --cluster=east --follow`),
		withHelp(onMember(exec.NewCmdExec(factory, streams)), "Run a command in a container on a member", `  karmadactl exec -it deployment/web --cluster=east -- sh`),
		withHelp(onMember(attach.NewCmdAttach(factory, streams)), "Attach to a container that runs on a member", `  karmadactl attach -it console --cluster=east`),
		newTop(hub, streams),
		withHelp(anywhere(explain.NewCmdExplain(program, factory, streams)), "Describe the fields of a kind", `  karmadactl explain propagationpolicy.spec.placement`),
		withHelp(anywhere(apiresources.NewCmdAPIResources(factory, streams)), "List the kinds that the hub or a member serves", `  karmadactl api-resources --cluster=east`),
		withHelp(anywhere(apiresources.NewCmdAPIVersions(factory, streams)), "List the API versions that the hub or a member serves", `  karmadactl api-versions --cluster=east`),
	)
}

// needingHub makes commands, and those under them, say so if no hub is configured.
func needingHub(hub *hub, commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		needingHub(hub, cmd.Commands()...)
		if cmd.PreRunE == nil {
			cmd.PreRunE = func(*cobra.Command, []string) error {
				_, err := hub.config()
				return err
			}
		}
	}
	return commands
}

func newOptions() *cobra.Command {
	return &cobra.Command{
		Use:               "options",
		Short:             "Print the flags that every verb takes",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(cmd *cobra.Command, _ []string) {
			cmd.Printf("The following options can be passed to any command:\n\n%s", cmd.Root().PersistentFlags().FlagUsages())
		},
	}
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
