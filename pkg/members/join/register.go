package join

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

// RegisterOptions describe the pull member to register, and its agent.
type RegisterOptions struct {
	bootstrap.Invitation
	// Options are as for a Join, but Namespace is that of the agent on the member, and must be set.
	Options
	// Image and Replicas are those of the agent's Deployment.
	Image    string
	Replicas int32
}

// Register enrols a member, installs its agent and waits for the rollout, until ctx ends. If it fails before the
// hub may have made the Cluster, it removes what it created.
func Register(ctx context.Context, member *rest.Config, opts RegisterOptions) error {
	r := registering{opts: opts, home: agentNamespace(opts.Namespace), config: member}
	if err := r.check(ctx); err != nil || opts.DryRun {
		return err
	}
	if err := r.prepareMember(ctx); err != nil {
		return r.abort(ctx, err)
	}
	switch _, err := r.application.Submit(ctx, member, r.home.secretKey()); {
	case errors.Is(err, bootstrap.ErrRejected):
		return r.abort(ctx, err)
	case err != nil:
		return fmt.Errorf("%w; the hub may have made the Cluster, so run the same command again to finish", err)
	}
	// A member that is enrolled gets its agent, even after an interrupt.
	deployment := r.home.deployment(opts)
	err := client.IgnoreAlreadyExists(r.member.Create(context.WithoutCancel(ctx), deployment))
	if err == nil {
		err = r.awaitRollout(ctx, deployment)
	}
	if err != nil {
		return fmt.Errorf("the hub has the Cluster, but the member's %s does not run: %w; mend it, or run `karmadactl unregister %s`",
			r.member.describe(deployment), err, opts.Name)
	}
	return nil
}

// registering is one attempt.
type registering struct {
	undoLog
	opts        RegisterOptions
	home        agentNamespace
	config      *rest.Config
	member      server
	application bootstrap.Application
	// stale is the Secret of a registration that this hub has ended.
	stale *corev1.Secret
}

// check finds, without writing anything, every reason why the hub would not take the member.
func (r *registering) check(ctx context.Context) (err error) {
	if err := errors.Join(r.opts.Validate(), r.home.validate()); err != nil {
		return err
	}
	// The member would accept such a Deployment, and reject only its pods.
	if r.opts.Image == "" || strings.ContainsFunc(r.opts.Image, unicode.IsSpace) {
		return fmt.Errorf("%q is not the name of an image", r.opts.Image)
	}
	if r.opts.Replicas < 0 {
		return errors.New("the number of the agent's replicas must not be negative")
	}
	if r.member, err = connect("member", r.config); err != nil {
		return err
	}
	id, err := r.member.id(ctx)
	if err != nil {
		return err
	}
	secret, deployment := &corev1.Secret{}, &appsv1.Deployment{}
	for key, obj := range map[client.ObjectKey]client.Object{r.home.secretKey(): secret, client.ObjectKeyFromObject(r.home.emptyDeployment()): deployment} {
		if err := r.member.Get(ctx, key, obj); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("looking for an agent on the member: %w", err)
		}
	}
	hub, err := r.opts.Discover(ctx)
	if err != nil {
		return err
	}
	r.application = bootstrap.Application{
		Hub: hub, Name: r.opts.Name, Member: bootstrap.Member{ID: id, Provider: r.opts.Provider, Region: r.opts.Region, Zones: r.opts.Zones},
	}
	if err := r.application.Check(ctx, secret.Data); err != nil {
		return err
	}

	for _, obj := range []client.Object{secret, deployment} {
		if obj.GetUID() != "" && !madeByJoin(obj) {
			return fmt.Errorf("the member has a %s that no register made: remove it, or choose another --namespace", r.member.describe(obj))
		}
	}
	switch credentials, err := bootstrap.CredentialsIn(secret.Data); {
	case err != nil:
		return fmt.Errorf("reading the member's %s: %w", r.member.describe(secret), err)
	case credentials == nil:
	case !bytes.Equal(credentials.CAPEM, hub.CAData):
		return fmt.Errorf("namespace %s of the member holds the agent of another hub (%s): delete it, or choose another --namespace", r.home, credentials.Server)
	default:
		r.stale = secret
	}
	return nil
}

// prepareMember does all that can be undone, and tries the Deployment, which cannot run before the enrolment.
func (r *registering) prepareMember(ctx context.Context) error {
	if r.stale != nil {
		if err := r.member.Delete(ctx, r.stale, client.Preconditions{ResourceVersion: &r.stale.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing the credentials of an earlier registration: %w", err)
		}
	}
	for _, obj := range []client.Object{newNamespace(string(r.home)), r.home.account(), r.home.role(), r.home.roleBinding(), r.home.secret()} {
		if err := r.ensure(ctx, r.member, obj); err != nil {
			return err
		}
	}
	deployment := r.home.deployment(r.opts)
	err := r.member.Create(ctx, deployment.DeepCopy(), client.DryRunAll)
	if apierrors.IsAlreadyExists(err) {
		// It is left from an earlier registration, and its pods hold that certificate.
		err = client.IgnoreNotFound(r.member.Delete(ctx, deployment))
	}
	if err != nil {
		return fmt.Errorf("the member refuses %s: %w", r.member.describe(deployment), err)
	}
	return nil
}

func (r *registering) abort(ctx context.Context, err error) error {
	for _, e := range r.entries {
		// The enrolment has written its key there since, which rollBack would take for somebody else's work.
		e.obj.SetResourceVersion("")
	}
	return r.rollBack(ctx, err)
}

func (r *registering) awaitRollout(ctx context.Context, deployment *appsv1.Deployment) error {
	var lastErr error
	err := wait.PollUntilContextCancel(ctx, 4*pollInterval, true, func(ctx context.Context) (bool, error) {
		if err := r.member.Get(ctx, client.ObjectKeyFromObject(deployment), deployment); err != nil {
			if ctx.Err() == nil {
				lastErr = err
			}
			return false, nil
		}
		status := deployment.Status
		lastErr = fmt.Errorf("%d of %d replicas of image %s are available", status.AvailableReplicas, r.opts.Replicas, r.opts.Image)
		return status.ObservedGeneration >= deployment.Generation && status.AvailableReplicas >= r.opts.Replicas, nil
	})
	if err != nil && lastErr != nil {
		return lastErr
	}
	return err
}
