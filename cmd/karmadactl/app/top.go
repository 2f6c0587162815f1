package app

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/top"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
)

// newTop runs kubectl's top on each member, and joins the tables.
func newTop(hub *hub, streams genericiooptions.IOStreams) *cobra.Command {
	pods, nodes := &top.TopPodOptions{UseProtocolBuffers: true}, &top.TopNodeOptions{UseProtocolBuffers: true}
	pod := withHelp(top.NewCmdTopPod(hub.factory, pods, streams), "Show the CPU and memory that the members' pods use",
		"  karmadactl top pod --clusters=east,west --containers")
	node := withHelp(top.NewCmdTopNode(hub.factory, nodes, streams), "Show the CPU and memory that the members' nodes use", "  karmadactl top node")
	acrossMembers(hub, pod, func(factory cmdutil.Factory, args []string, out io.Writer) error {
		o := *pods
		o.IOStreams, o.NoHeaders = genericiooptions.IOStreams{Out: out, ErrOut: io.Discard}, false
		return inTurn(func() error { return o.Complete(factory, pod, args) }, o.Validate, func() error { return o.RunTopPod() })
	})
	acrossMembers(hub, node, func(factory cmdutil.Factory, args []string, out io.Writer) error {
		o := *nodes
		o.IOStreams, o.NoHeaders = genericiooptions.IOStreams{Out: out, ErrOut: io.Discard}, false
		return inTurn(func() error { return o.Complete(factory, node, args) }, o.Validate, func() error { return o.RunTopNode() })
	})
	cmd := &cobra.Command{Use: "top", Short: "Show the CPU and memory in use on members that run a metrics server"}
	cmd.AddCommand(pod, node)
	return cmd
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func acrossMembers(hub *hub, cmd *cobra.Command, run func(factory cmdutil.Factory, args []string, out io.Writer) error) {
	clusters := cmd.Flags().StringSliceP("clusters", "C", nil, "The member clusters to ask, separated by commas. The default is all of them.")
	hub.completeClusterFlag(cmd, "clusters")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Run = func(cmd *cobra.Command, args []string) {
		targets, err := hub.targets(cmd, *clusters, false)
		cmdutil.CheckErr(err)
		replies := ask(cmd.Context(), targets, func(t target) (string, error) {
			var out bytes.Buffer
			err := run(t.factory, args, &out)
			return out.String(), err
		})
		rows := joinUsage(replies)
		if len(rows) == 0 && anyAnswered(replies) {
			cmd.PrintErrln("No resources found")
		}
		if len(rows) > 0 && cmdutil.GetFlagBool(cmd, "no-headers") {
			rows = rows[1:]
		}
		cmdutil.CheckErr(printRows(cmd.OutOrStdout(), rows))
		cmdutil.CheckErr(exitStatus(cmd, replies))
	}
}

// joinUsage returns one header and all rows of the tables that top printed, with the cluster after the name.
func joinUsage(replies []reply[string]) [][]string {
	var rows [][]string
	for _, r := range replies {
		header, body, _ := strings.Cut(r.value, "\n")
		columns := strings.Fields(header)
		at := slices.Index(columns, "NAME") + 1
		if len(rows) == 0 && len(columns) > 0 {
			rows = append(rows, slices.Insert(slices.Clone(columns), at, "CLUSTER"))
		}
		for line := range strings.Lines(body) {
			cells := strings.Fields(line)
			// The rows of --sum have no names.
			cells = append(make([]string, max(len(columns)-len(cells), 0)), cells...)
			rows = append(rows, slices.Insert(cells, at, r.cluster))
		}
	}
	return rows
}
