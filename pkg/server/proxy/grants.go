package proxy

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

const (
	// grantTTL is how long a caller is taken to be in the member's role, without looking.
	grantTTL     = 30 * time.Second
	grantTimeout = 15 * time.Second
	// effectTimeout bounds the wait for a member's authorizer to see a changed role.
	effectTimeout = 5 * time.Second
)

// grants adds callers to a member's role before their requests go out.
type grants struct {
	backend *backend
	role    role
	// fresh holds the keys of the callers that were lately seen in the role.
	fresh *cache.Expiring
	// lock is a mutex that a request can stop waiting for.
	lock chan struct{}
}

func newGrants(b *backend) (*grants, error) {
	config, err := b.owner.Config()
	if err != nil {
		return nil, err
	}
	role, err := newRole(b.cluster, config)
	return &grants{backend: b, role: role, fresh: cache.NewExpiring(), lock: make(chan struct{}, 1)}, err
}

// ensure fails only if the member does not answer. One that rejects the role may have granted the right in another
// way, and says so itself if it has not.
func (g *grants) ensure(ctx context.Context, who caller) error {
	if _, ok := g.fresh.Get(who.key()); ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, grantTimeout)
	defer cancel()
	var rejection apierrors.APIStatus
	switch err := g.add(ctx, who); {
	case err == nil:
		g.awaitEffect(ctx, who)
	case !errors.As(err, &rejection):
		return noAnswer(g.backend.cluster, err)
	case !apierrors.IsNotFound(err):
		klog.FromContext(ctx).Error(err, "Cannot let the impersonator act for a caller", "cluster", g.backend.cluster, "user", who.name)
		if !apierrors.IsForbidden(err) {
			return nil
		}
	}
	g.fresh.Set(who.key(), nil, grantTTL)
	return nil
}

func (g *grants) add(ctx context.Context, who caller) error {
	select {
	case g.lock <- struct{}{}:
		defer func() { <-g.lock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, ok := g.fresh.Get(who.key()); ok {
		return nil
	}
	return g.role.edit(ctx, func(callers []caller) []caller { return withCaller(callers, who) })
}

// awaitEffect asks for what every user may read, until the member stops rejecting it.
func (g *grants) awaitEffect(ctx context.Context, who caller) {
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, effectTimeout, true, func(ctx context.Context) (bool, error) {
		response, err := asCaller{g.backend, who}.get(ctx, "/version", "", "application/json")
		if err != nil {
			return false, err
		}
		return response.StatusCode != http.StatusForbidden, response.Body.Close()
	})
}
