package registration

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

const (
	csrResource = "certificatesigningrequests"
	// enrolSubresource is served by nothing. The right to create it is the right to enrol members.
	enrolSubresource = "clusteragent"
)

// reviewer reads past every cache, so that no two requests get one name or one member.
type reviewer struct{ live client.Client }

// review returns nil if a request is to be approved. For a new member it first creates the Cluster, with opts.
func (r reviewer) review(ctx context.Context, csr *certificatesv1.CertificateSigningRequest, opts ...client.CreateOption) error {
	c, err := parseRequest(csr)
	if err != nil {
		return err
	}
	if c.member == nil {
		var cluster clusterv1alpha1.Cluster
		if err := r.live.Get(ctx, client.ObjectKey{Name: c.cluster}, &cluster); client.IgnoreNotFound(err) != nil {
			return err
		}
		if !c.owns(&cluster) {
			return reject("the request is not for the current registration of cluster %q", c.cluster)
		}
		return nil
	}

	if err := r.authorize(ctx, csr.Spec); err != nil {
		return err
	}
	hubID, err := probe.ClusterID(ctx, r.live)
	if err != nil {
		return err
	}
	if hubID == c.member.ID {
		return reject("the member is the hub itself")
	}
	var others clusterv1alpha1.ClusterList
	if err := r.live.List(ctx, &others); err != nil {
		return err
	}
	cluster, err := c.enrol(others.Items)
	if cluster == nil {
		return err
	}
	switch err := r.live.Create(ctx, cluster, opts...); {
	case apierrors.IsAlreadyExists(err):
		// It was made after the list, most likely for another replica of this agent.
		made := clusterv1alpha1.Cluster{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(cluster), &made); err != nil {
			return err
		}
		_, err = c.enrol([]clusterv1alpha1.Cluster{made})
		return err
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err):
		return rejection(err.Error())
	case err != nil:
		return fmt.Errorf("creating the Cluster: %w", err)
	}
	return nil
}

func (r reviewer) authorize(ctx context.Context, requester certificatesv1.CertificateSigningRequestSpec) error {
	who := &user.DefaultInfo{Name: requester.Username, UID: requester.UID, Groups: requester.Groups, Extra: map[string][]string{}}
	for key, values := range requester.Extra {
		who.Extra[key] = values
	}
	allowed, err := authz.Allowed(ctx, r.live, who, authorizationv1.ResourceAttributes{
		Verb: "create", Group: certificatesv1.GroupName, Resource: csrResource, Subresource: enrolSubresource,
	})
	if err != nil {
		return err
	}
	if !allowed {
		return reject("user %q may not enrol members: that takes the right to create %s/%s", requester.Username, csrResource, enrolSubresource)
	}
	return nil
}
