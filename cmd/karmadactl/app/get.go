package app

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/cmd/get"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/flotilla-federation/flotilla/pkg/kube/clustertable"
)

// newGet is kubectl's get for the hub alone, and shows the fleet as one otherwise.
func newGet(hub *hub, streams genericiooptions.IOStreams) *cobra.Command {
	cmd := get.NewCmdGet(program, hub.factory, streams)
	cmd.ValidArgsFunction = completion.ResourceTypeAndNameCompletionFunc(hub.factory)
	clusters := cmd.Flags().StringSliceP("clusters", "C", nil, "The member clusters to ask, separated by commas. The default is all of them.")
	hub.completeClusterFlag(cmd, "clusters")
	scope := addScope(cmd, "clusters", scopeHub, scopeMembers, scopeAll)
	onHub := cmd.Run
	cmd.Run = func(cmd *cobra.Command, args []string) {
		where := scope.resolve(cmd, len(*clusters) > 0)
		if where == scopeHub {
			onHub(cmd, args)
			return
		}
		g := &fleetGet{GetOptions: get.NewGetOptions(program, streams), cmd: cmd, args: args}
		cmdutil.CheckErr(g.complete(hub))
		targets, err := hub.targets(cmd, *clusters, where == scopeAll)
		cmdutil.CheckErr(err)
		cmdutil.CheckErr(g.run(targets))
	}
	return withHelp(cmd, "Display objects on the hub, on the members, or on all of them", `  # List the member clusters, with their regions and addresses
  karmadactl get clusters -o wide

  # List the bindings of every namespace
  karmadactl get resourcebindings -A

  # Show a Deployment on the hub and on each member
  karmadactl get deployment web --operation-scope=all

  # Watch the pods of two members
  karmadactl get pods --clusters=east,west --watch`)
}

type fleetGet struct {
	*get.GetOptions
	cmd  *cobra.Command
	args []string
}

func (g *fleetGet) complete(hub *hub) error {
	mirror := &cobra.Command{}
	g.PrintFlags.AddFlags(mirror)
	cmdutil.AddFilenameOptionFlags(mirror, &g.FilenameOptions, "")
	cmdutil.AddChunkSizeFlag(mirror, &g.ChunkSize)
	cmdutil.AddLabelSelectorFlagVar(mirror, &g.LabelSelector)
	for name, value := range map[string]*string{"raw": &g.Raw, "field-selector": &g.FieldSelector, "subresource": &g.Subresource} {
		*value = cmdutil.GetFlagString(g.cmd, name)
	}
	for name, value := range map[string]*bool{
		"watch": &g.Watch, "watch-only": &g.WatchOnly, "output-watch-events": &g.OutputWatchEvents,
		"ignore-not-found": &g.IgnoreNotFound, "all-namespaces": &g.AllNamespaces, "server-print": &g.ServerPrint,
	} {
		*value = cmdutil.GetFlagBool(g.cmd, name)
	}
	if err := copyFlags(g.cmd, mirror); err != nil {
		return err
	}
	if err := g.Complete(hub.factory, g.cmd, g.args); err != nil {
		return err
	}
	if err := g.Validate(); err != nil || g.Raw != "" {
		return err
	}
	// A mistyped format is found before anyone is asked.
	_, err := g.ToPrinter(nil, nil, false, false)
	return err
}

func (g *fleetGet) run(targets []target) error {
	switch {
	case len(targets) > 1 && g.Raw != "":
		return errors.New("--raw asks one member: name it with --clusters")
	case len(targets) > 1 && slices.Contains(g.Filenames, "-"):
		return errors.New("standard input can be read for one cluster only: name it with --clusters, or use a file")
	case g.Raw != "":
		// A raw request replaces the whole path of the server's address.
		if targets[0].name != hubName {
			g.Raw = proxyPath(targets[0].name) + g.Raw
		}
		return g.Run(targets[0].factory, nil)
	case g.Watch || g.WatchOnly:
		return g.watch(targets)
	}
	replies := ask(g.cmd.Context(), targets, func(t target) (found, error) {
		return g.read(g.request(t).ContinueOnError().Flatten().Do())
	})
	show := g.printObjects
	if g.IsHumanReadablePrinter {
		show = g.printTables
	}
	if err := show(replies); err != nil {
		return err
	}
	return exitStatus(g.cmd, replies)
}

// found is one cluster's objects, or pages of tables.
type found struct {
	infos []*resource.Info
	// named is set if the arguments name a single object.
	named  bool
	result *resource.Result
}

func (g *fleetGet) request(t target) *resource.Builder {
	return t.factory.NewBuilder().Unstructured().
		NamespaceParam(g.Namespace).DefaultNamespace().AllNamespaces(g.AllNamespaces).
		FilenameParam(g.ExplicitNamespace, &g.FilenameOptions).
		LabelSelectorParam(g.LabelSelector).FieldSelectorParam(g.FieldSelector).
		Subresource(g.Subresource).RequestChunksOf(g.ChunkSize).
		ResourceTypeOrNameArgs(true, g.args...).Latest().
		TransformRequests(func(r *rest.Request) {
			if !g.IsHumanReadablePrinter || !g.ServerPrint {
				return
			}
			r.SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io,application/json")
			if g.SortBy != "" {
				r.Param("includeObject", string(metav1.IncludeObject))
			}
		})
}

func (g *fleetGet) read(result *resource.Result) (f found, err error) {
	if g.IgnoreNotFound {
		result.IgnoreErrors(apierrors.IsNotFound)
	}
	f.result = result
	f.infos, err = result.IntoSingleItemImplied(&f.named).Infos()
	return f, err
}

// printTables prints one table for each kind.
func (g *fleetGet) printTables(replies []reply[found]) error {
	var kinds []*meta.RESTMapping
	tables := map[schema.GroupResource]*clustertable.Table{}
	for _, r := range replies {
		for _, info := range r.value.infos {
			kind := info.Mapping.Resource.GroupResource()
			if tables[kind] == nil {
				kinds, tables[kind] = append(kinds, info.Mapping), &clustertable.Table{}
			}
			table, err := asTable(info.Object)
			if err != nil {
				return err
			}
			tables[kind].Add(r.cluster, table)
		}
	}
	printed, namespaced := false, !g.AllNamespaces
	for _, kind := range kinds {
		namespaced = namespaced && isNamespaced(kind)
		table := tables[kind.Resource.GroupResource()].Take()
		if len(table.Rows) == 0 {
			continue
		}
		if printed && !g.NoHeaders {
			g.cmd.Println()
		}
		printed = true
		printer, err := g.ToPrinter(kind, nil, g.AllNamespaces && isNamespaced(kind), len(kinds) > 1)
		if err != nil {
			return err
		}
		out := printers.GetNewTabWriter(g.Out)
		if err := errors.Join(printer.PrintObj(table, out), out.Flush()); err != nil {
			return err
		}
	}
	switch {
	case printed || g.IgnoreNotFound || !anyAnswered(replies):
	case namespaced:
		g.cmd.PrintErrf("No resources found in %s namespace.\n", g.Namespace)
	default:
		g.cmd.PrintErrln("No resources found")
	}
	return nil
}

func isNamespaced(kind *meta.RESTMapping) bool {
	return kind.Scope.Name() == meta.RESTScopeNameNamespace
}

func anyAnswered[T any](replies []reply[T]) bool {
	return slices.ContainsFunc(replies, func(r reply[T]) bool { return r.err == nil })
}

// printObjects prints a List, or the object itself if one was named and only one cluster has it.
func (g *fleetGet) printObjects(replies []reply[found]) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "List"})
	named := false
	for _, r := range replies {
		named = named || r.value.named
		for _, info := range r.value.infos {
			obj := info.Object.(*unstructured.Unstructured)
			clustertable.Mark(obj, r.cluster)
			list.Items = append(list.Items, *obj)
		}
	}
	printer, err := g.ToPrinter(nil, nil, false, false)
	switch {
	case err != nil:
		return err
	case len(list.Items) == 0 && (g.IgnoreNotFound || !anyAnswered(replies)):
		return nil
	case len(list.Items) == 1 && named:
		return printer.PrintObj(&list.Items[0], g.Out)
	}
	return printer.PrintObj(list, g.Out)
}
