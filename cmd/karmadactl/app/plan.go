package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/kubectl/pkg/cmd/apply"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/utils/exec"
)

// The exit codes of plan. The first two are kubectl diff's.
const (
	exitChanges   = 1
	exitFailure   = 2
	exitDeletions = 3
)

type planOptions struct {
	genericiooptions.IOStreams

	hub                        *hub
	files                      resource.FilenameOptions
	serverSide, forceConflicts bool
	fieldManager               string
	without                    []string
	delete, diff, failOnDelete bool
	output                     string
}

func newPlan(hub *hub, streams genericiooptions.IOStreams) *cobra.Command {
	o := &planOptions{IOStreams: streams, hub: hub}
	cmd := &cobra.Command{
		Use:   "plan [--delete] (-f FILE | -k DIR | --without-cluster NAME)",
		Short: "Show what applying or deleting files would do to the members, and write nothing",
		Long: `Show what applying or deleting files would do to the members, and write nothing.

The exit code is 0 if nothing would change, 1 if something would, 2 for an error, and 3 if --fail-on-delete finds a deletion.`,
		Example: `  # See which clusters would gain and lose replicas
  karmadactl plan -f policy.yaml

  # See each member's rendered change
  karmadactl plan -k overlays/production --diff

  # See which copies a deletion would take, and which it would leave
  karmadactl plan --delete -f shop.yaml

  # See what losing a cluster would do
  karmadactl plan --without-cluster=east

  # Fail a pull request that would delete a copy, and no other
  karmadactl plan -R -f manifests --fail-on-delete || [ $? = 1 ]`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(cmd *cobra.Command, args []string) {
			o.serverSide, o.forceConflicts = cmdutil.GetServerSideApplyFlag(cmd), cmdutil.GetForceConflictsFlag(cmd)
			o.fieldManager = apply.GetApplyFieldManagerFlag(cmd, o.serverSide)
			status, err := o.run(cmd.Context(), args)
			if err != nil {
				exitPlan(exitFailure, err)
				return
			}
			exitPlan(o.exitStatus(status))
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		exitPlan(exitFailure, err)
		return nil
	})
	cmdutil.AddFilenameOptionFlags(cmd, &o.files, "that would be applied or deleted")
	cmdutil.AddServerSideApplyFlags(cmd)
	cmdutil.AddFieldManagerFlagVar(cmd, &o.fieldManager, apply.FieldManagerClientSideApply)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.without, "without-cluster", nil, "Plan as if these members were gone for good, separated by commas.")
	flags.BoolVar(&o.delete, "delete", false, "Plan the deletion of the objects in the files.")
	flags.BoolVar(&o.diff, "diff", false, "Also show how each copy would change. A Secret's values are masked.")
	flags.BoolVar(&o.failOnDelete, "fail-on-delete", false, "Exit with 3 if a copy would be deleted from a member. One that is retained does not count.")
	flags.StringVarP(&o.output, "output", "o", "", "The format of the answer: json. The default is a table.")
	hub.completeClusterFlag(cmd, "without-cluster")
	return cmd
}

// exitPlan ends the program, unless the code is 0. err may be nil.
func exitPlan(code int, err error) {
	switch {
	case err != nil:
		cmdutil.CheckErr(exec.CodeExitError{Err: errors.New("error: " + printers.EscapeTerminal(err.Error())), Code: code})
	case code == exitChanges:
		cmdutil.CheckErr(cmdutil.ErrExit)
	}
}

func (o *planOptions) run(ctx context.Context, args []string) (*reviewv1alpha1.PlanStatus, error) {
	hasFiles := !cmdutil.IsFilenameSliceEmpty(o.files.Filenames, o.files.Kustomize)
	switch {
	case len(args) > 0:
		return nil, fmt.Errorf("plan takes no arguments, but got %q; name each file with -f", args[0])
	case o.delete && !hasFiles:
		return nil, errors.New("--delete needs -f or -k")
	case o.delete && o.serverSide:
		return nil, errors.New("--delete and --server-side exclude each other")
	case !hasFiles && len(o.without) == 0:
		return nil, errors.New("plan needs -f, -k or --without-cluster")
	case o.output != "" && o.output != "json":
		return nil, fmt.Errorf("--output must be json, not %q", o.output)
	case o.forceConflicts && !o.serverSide:
		return nil, errors.New("--force-conflicts only works with --server-side")
	}
	if _, err := o.hub.config(); err != nil {
		return nil, err
	}
	plan := &reviewv1alpha1.Plan{Spec: reviewv1alpha1.PlanSpec{WithoutClusters: o.without, Manifests: o.diff}}
	var err error
	if o.delete {
		plan.Spec.Deletions, err = o.deletions()
	} else if hasFiles {
		plan.Spec.Objects, err = o.proposed()
	}
	if err != nil {
		return nil, err
	}
	answer := &reviewv1alpha1.Plan{}
	if err := o.hub.ask(ctx, reviewv1alpha1.Plans, plan, answer); err != nil {
		return nil, err
	}
	if o.output == "json" {
		encoder := json.NewEncoder(o.Out)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return &answer.Status, encoder.Encode(answer)
	}
	for _, warning := range answer.Status.Warnings {
		if _, err := fmt.Fprintln(o.ErrOut, "Warning:", printers.EscapeTerminal(warning)); err != nil {
			return nil, err
		}
	}
	return &answer.Status, printPlan(o.Out, &answer.Status)
}

// exitStatus returns the exit code. A guard does not pass what it cannot see, or what depends on timing.
func (o *planOptions) exitStatus(status *reviewv1alpha1.PlanStatus) (int, error) {
	deletions := status.Summary.Delete + status.Summary.AtRisk + status.Hidden.Deletions
	switch {
	case o.failOnDelete && deletions > 0:
		return exitDeletions, fmt.Errorf("the change may delete %s, and --fail-on-delete is set", countOf(deletions, "copy", "copies"))
	case len(status.Writes)+len(status.Objects)+status.Omitted+status.Hidden.Objects > 0:
		return exitChanges, nil
	}
	return 0, nil
}
