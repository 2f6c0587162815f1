package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/apply"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// newApply is kubectl's apply, which can add a policy for each object.
func newApply(hub *hub, streams genericiooptions.IOStreams) *cobra.Command {
	cmd := apply.NewCmdApply(program, hub.factory, streams)
	clusters := cmd.Flags().StringSliceP("cluster", "C", nil, "Also apply a policy for each object that places it on these members, separated by commas.")
	everywhere := cmd.Flags().Bool("all-clusters", false, "Also apply a policy for each object that places it on every member.")
	hub.completeClusterFlag(cmd, "cluster")
	alone := cmd.Run
	cmd.Run = func(cmd *cobra.Command, args []string) {
		switch {
		case *everywhere && len(*clusters) > 0:
			cmdutil.CheckErr(errors.New("--all-clusters and --cluster exclude each other"))
		case *everywhere || len(*clusters) > 0:
			cmdutil.CheckErr(hub.checkClusters(cmd.Context(), *clusters))
			cmdutil.CheckErr(applyWithPolicies(hub.factory, cmd, args, streams, *clusters))
		default:
			alone(cmd, args)
		}
	}
	return withHelp(cmd, "Create or update objects on the hub from files or standard input", `  # Apply a workload and its policy
  karmadactl apply -f web.yaml -f policy.yaml

  # Apply a workload, with a policy that places it on two members
  karmadactl apply -f web.yaml --cluster=east,west

  # Apply a kustomization
  karmadactl apply -k overlays/production`)
}

// checkClusters finds a mistyped name before a policy takes the copies off the cluster that was meant. It passes
// over a Cluster that the user may not read, as a namespace's owner may not.
func (h *hub) checkClusters(ctx context.Context, names []string) error {
	hub, err := h.clusters()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := hub.Get(ctx, client.ObjectKey{Name: name}, &clusterv1alpha1.Cluster{}); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

func applyWithPolicies(factory cmdutil.Factory, cmd *cobra.Command, args []string, streams genericiooptions.IOStreams, clusters []string) error {
	flags, mirror := apply.NewApplyFlags(streams), &cobra.Command{}
	flags.AddFlags(mirror)
	if err := copyFlags(cmd, mirror); err != nil {
		return err
	}
	o, err := flags.ToOptions(factory, cmd, program, args)
	if err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	infos, err := o.GetObjects()
	if err != nil {
		return err
	}
	var manifests bytes.Buffer
	for _, info := range infos {
		if policy := policyFor(info.Object.(*unstructured.Unstructured), info.Namespaced(), clusters); policy != nil {
			if err := json.NewEncoder(&manifests).Encode(policy); err != nil {
				return err
			}
		}
	}
	policies, err := factory.NewBuilder().Unstructured().Stream(&manifests, "the policies").Do().Infos()
	if err != nil {
		return err
	}
	if o.ApplySet != nil {
		if err := o.ApplySet.AddLabels(policies...); err != nil {
			return err
		}
	}
	o.SetObjects(append(infos, policies...))
	return o.Run()
}

// policyFor returns the policy that places obj on the clusters, or on all for none. It returns nil for the
// federation's own kinds, which stay on the hub.
func policyFor(obj *unstructured.Unstructured, namespaced bool, clusters []string) *policyv1alpha1.PropagationPolicy {
	key, kind := object.KeyOf(obj), "PropagationPolicy"
	if key.Group == policyv1alpha1.GroupVersion.Group || key.Group == clusterv1alpha1.GroupVersion.Group {
		return nil
	}
	if !namespaced {
		key.Namespace, kind = "", "ClusterPropagationPolicy"
	}
	policy := &policyv1alpha1.PropagationPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1alpha1.GroupVersion.String(), Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.PolicyName(obj.GroupVersionKind().Version)},
	}
	policy.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: obj.GetAPIVersion(), Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}}
	if len(clusters) > 0 {
		policy.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: clusters}
	}
	return policy
}
