package app

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/kubectl/pkg/util/completion"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/cmd/karmadactl/app/why"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

func newWhy(hub *hub) *cobra.Command {
	var output string
	var all bool
	cmd := &cobra.Command{
		Use:   "why (KIND/NAME | KIND NAME)",
		Short: "Tell why an object is where it is",
		Long: `Tell why an object on the hub is where it is: the policy that won and those that lost, the rule that chose or
rejected each cluster, its queue, overrides, dependencies, holds, evictions and rollout, and how each copy is.

For an object that no policy selects, it names the nearest policies and the fields that do not match.
The hub answers with its own decisions, and leaves out what you may not read.`,
		Example: `  # Why is the Deployment on these clusters?
  karmadactl why deployment/web -n shop

  # Give each cluster a row of its own
  karmadactl why deploy web -n shop --all

  # List the clusters whose copy is not healthy
  karmadactl why deploy/web -n shop -o json | jq -r '.status.clusters[] | select(.copy and .copy.state != "Healthy").name'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if parts := strings.Split(strings.Join(args, "/"), "/"); len(parts) != 2 || parts[0] == "" || parts[1] == "" || strings.Contains(parts[0], ",") {
				return fmt.Errorf("why takes one object, as KIND/NAME or KIND NAME; see '%s --help'", cmd.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: completion.ResourceTypeAndNameCompletionFunc(hub.factory),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output != "" && output != "json" && output != "yaml" {
				return fmt.Errorf("--output is json or yaml, not %q", output)
			}
			explanation, err := hub.explain(cmd.Context(), args)
			if err != nil {
				return err
			}
			if output == "" {
				return why.Print(cmd.OutOrStdout(), explanation, all)
			}
			return printExplanation(cmd.OutOrStdout(), explanation, output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "Print the whole answer as json or yaml.")
	cmd.Flags().BoolVar(&all, "all", false, "Show every cluster, item and message, however long that is.")
	return cmd
}

// explain asks the hub about the object that the arguments name.
func (h *hub) explain(ctx context.Context, args []string) (*reviewv1alpha1.Explanation, error) {
	if _, err := h.config(); err != nil {
		return nil, err
	}
	namespace, _, err := h.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	// The object is not fetched: it may be a Secret, or be gone while its copies are not.
	infos, err := h.factory.NewBuilder().Unstructured().NamespaceParam(namespace).DefaultNamespace().
		ResourceTypeOrNameArgs(false, args...).RequireObject(false).Do().Infos()
	if err != nil {
		return nil, err
	}
	if len(infos) != 1 {
		return nil, fmt.Errorf("%s names %d objects, and why takes one", strings.Join(args, " "), len(infos))
	}
	mapping := infos[0].Mapping
	named := workv1alpha2.ObjectReference{APIVersion: mapping.GroupVersionKind.GroupVersion().String(), Kind: mapping.GroupVersionKind.Kind, Name: infos[0].Name}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		named.Namespace = namespace
	}
	explanation := &reviewv1alpha1.Explanation{Spec: reviewv1alpha1.ExplanationSpec{Resource: named}}
	return explanation, h.ask(ctx, reviewv1alpha1.Explanations, explanation, explanation)
}

func printExplanation(w io.Writer, explanation *reviewv1alpha1.Explanation, format string) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "    ")
		return encoder.Encode(explanation)
	}
	text, err := yaml.Marshal(explanation)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
