package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/flotilla-federation/flotilla/cmd/karmadactl/app/promote"
)

// promotion is the command line of promote.
type promotion struct {
	promote.Options
	member memberFlags
	output string
	dryRun bool
}

func newPromote(hub *hub) *cobra.Command {
	var p promotion
	cmd := &cobra.Command{
		Use:   "promote RESOURCE NAME --cluster CLUSTER",
		Short: "Put an object that runs on a member under the hub's control",
		Long: `Copy an object from a member to the hub, with a policy that keeps it on that member.

The member's object is adopted in place, so no pod restarts. From then on it is changed, and deleted, on the hub.
A promotion that fails or is interrupted before the adoption removes what it created.`,
		Example: `  # Promote a Deployment, and the ConfigMaps and Secrets that it uses
  karmadactl promote deployment web -n shop -C east --dependencies

  # Print the object and its policy, to keep them in Git
  karmadactl promote deployment web -n shop -C east -o yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || args[0] == "" || args[1] == "" {
				return fmt.Errorf("promote takes a resource type and a name; see '%s --help'", cmd.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			p.Resource, p.Name = args[0], args[1]
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			if err := p.run(ctx, cmd, hub); err != nil {
				return fmt.Errorf("cannot promote %s %q: %w", p.Resource, p.Name, err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&p.Cluster, "cluster", "C", "", "The member that has the object.")
	flags.StringVar(&p.member.kubeconfig, "cluster-kubeconfig", "", "The member's kubeconfig file. The default is to use the hub's credentials for the member.")
	flags.StringVar(&p.member.context, "cluster-context", "", "The member's context in its kubeconfig. The default is the one called as the cluster is, or else the current one.")
	flags.BoolVarP(&p.Dependencies, "dependencies", "d", false, "Promote what the object depends on too, and set the policy's propagateDeps.")
	flags.BoolVar(&p.CreatePolicy, "auto-create-policy", true, "Create a policy that keeps the object on the member. Without one, any policy that selects it takes it.")
	flags.StringVar(&p.PolicyName, "policy-name", "", "The policy's name. The default is the object's, with a hash.")
	flags.StringVarP(&p.output, "output", "o", "", "Print the objects as yaml or json, and change nothing.")
	flags.BoolVar(&p.dryRun, "dry-run", false, "Check that the object can be promoted, and change nothing.")
	cobra.CheckErr(cmd.MarkFlagRequired("cluster"))
	hub.completeClusterFlag(cmd, "cluster")
	return cmd
}

func (p *promotion) run(ctx context.Context, cmd *cobra.Command, hub *hub) error {
	printer, err := p.printer()
	if err != nil {
		return err
	}
	if p.PolicyName != "" && !p.CreatePolicy {
		return errors.New("--policy-name cannot be used with --auto-create-policy=false")
	}
	config, err := hub.config()
	if err != nil {
		return err
	}
	if p.Namespace, _, err = hub.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
		return err
	}
	if p.member != (memberFlags{}) {
		if p.Member, err = p.member.config(p.Cluster); err != nil {
			return err
		}
	}
	plan, err := promote.Prepare(ctx, config, p.Options)
	if err != nil {
		return err
	}
	for _, note := range plan.Notes {
		cmd.PrintErrln("Warning:", note)
	}
	if p.output == "" {
		if err = plan.Check(ctx); err == nil && !p.dryRun {
			err = plan.Execute(ctx)
		}
		if err != nil {
			return err
		}
	}
	// The policy comes first, so that it is there when the templates are applied.
	var objects []runtime.Object
	if policy := plan.Policy(); policy != nil {
		objects = append(objects, policy)
	}
	for _, template := range plan.Templates {
		objects = append(objects, template)
	}
	for _, obj := range objects {
		if err := printer.PrintObj(obj, cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}

func (p *promotion) printer() (printers.ResourcePrinter, error) {
	switch {
	case p.output == "yaml", p.output == "json":
		return genericclioptions.NewJSONYamlPrintFlags().ToPrinter(p.output)
	case p.output != "":
		return nil, fmt.Errorf("--output is yaml or json, not %q", p.output)
	case p.dryRun:
		return &printers.NamePrinter{Operation: "created (dry run)"}, nil
	}
	return &printers.NamePrinter{Operation: "created"}, nil
}
