package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/members/join"
)

// joinMember joins a member, once in the life of the sandbox's folder, and
// waits until the hub can schedule to it. One that a user unjoined stays out,
// and one that is joined keeps its mode.
func (s *sandbox) joinMember(ctx context.Context, member *server) error {
	hub := s.hub
	hubConfig, err := hub.restConfig()
	if err != nil {
		return err
	}
	memberConfig, err := member.restConfig()
	if err != nil {
		return err
	}
	clusters, err := client.New(hubConfig, client.Options{Scheme: external.NewScheme()})
	if err != nil {
		return err
	}

	key, cluster, marker := client.ObjectKey{Name: member.name}, &clusterv1alpha1.Cluster{}, member.dataDir+".joined"
	err = clusters.Get(ctx, key, cluster)
	pulls := cluster.Spec.SyncMode == clusterv1alpha1.Pull
	switch {
	case apierrors.IsNotFound(err) && !datadir.Missing(marker):
		return nil
	case apierrors.IsNotFound(err) && slices.Index(s.members, member) >= s.Members-s.PullMembers:
		pulls, err = true, register(ctx, hubConfig, memberConfig, member.name)
	case apierrors.IsNotFound(err):
		err = join.Join(ctx, hubConfig, memberConfig, join.Options{Name: member.name})
	case pulls && datadir.Missing(marker):
		// The last run ended while registering. This finishes that, or is rejected if nothing was left to do.
		if err = register(ctx, hubConfig, memberConfig, member.name); errors.Is(err, bootstrap.ErrRejected) {
			err = nil
		}
	}
	if err != nil {
		return fmt.Errorf("cannot join %s: %w", member.name, err)
	}
	if err := datadir.WriteFile(marker, nil); err != nil {
		return err
	}
	if pulls {
		if err := s.startAgent(member); err != nil {
			return fmt.Errorf("cannot start the agent of %s: %w", member.name, err)
		}
	}
	return hub.await(ctx, member, "the hub cannot use "+member.name, func(ctx context.Context) error {
		cluster := &clusterv1alpha1.Cluster{}
		if err := clusters.Get(ctx, key, cluster); err != nil {
			return err
		}
		return usable(cluster)
	})
}

func usable(cluster *clusterv1alpha1.Cluster) error {
	for _, taint := range cluster.Spec.Taints {
		if taint.Key == clusterv1alpha1.TaintNotReady || taint.Key == clusterv1alpha1.TaintUnreachable {
			return fmt.Errorf("it has the taint %s", taint.Key)
		}
	}
	switch status := cluster.Status; {
	case !cluster.IsReady():
		return errors.New("it is not Ready")
	case len(status.APIEnablements) == 0:
		return errors.New("its APIs are not known")
	case status.NodeSummary == nil || status.NodeSummary.ReadyNum == 0:
		return errors.New("it has no ready node")
	}
	return nil
}
