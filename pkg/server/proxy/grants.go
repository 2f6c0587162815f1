package proxy

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/klog/v2"
)

const (
	// grantLife is how long a caller is taken to be in the member's role, without looking.
	grantLife    = 30 * time.Second
	grantTimeout = 15 * time.Second
	// effectTimeout bounds the wait for a member's authorizer to see a changed role.
	effectTimeout = 5 * time.Second
)

// grants adds callers to a member's role before their requests go out.
type grants struct {
	link *link
	role role
	// fresh holds the keys of the callers that were lately seen in the role.
	fresh *cache.Expiring
	// turn is a lock that a request can stop waiting for.
	turn chan struct{}
}

func newGrants(l *link) (*grants, error) {
	config, err := l.owner.Config()
	if err != nil {
		return nil, err
	}
	member, err := rbacclient.NewForConfig(config)
	return &grants{link: l, role: role{l.cluster, member}, fresh: cache.NewExpiring(), turn: make(chan struct{}, 1)}, err
}

// ensure fails only if the member does not answer. One that refuses the role may have granted the right in another
// way, and says so itself if it has not.
func (g *grants) ensure(ctx context.Context, who caller) error {
	if _, ok := g.fresh.Get(who.key()); ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, grantTimeout)
	defer cancel()
	var refusal apierrors.APIStatus
	switch err := g.add(ctx, who); {
	case err == nil:
		g.awaitEffect(ctx, who)
	case !errors.As(err, &refusal):
		return noAnswer(g.link.cluster, err)
	case !apierrors.IsNotFound(err):
		klog.FromContext(ctx).Error(err, "Cannot let the impersonator act for a caller", "cluster", g.link.cluster, "user", who.name)
		if !apierrors.IsForbidden(err) {
			return nil
		}
	}
	g.fresh.Set(who.key(), nil, grantLife)
	return nil
}

func (g *grants) add(ctx context.Context, who caller) error {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, ok := g.fresh.Get(who.key()); ok {
		return nil
	}
	return g.role.edit(ctx, func(callers []caller) []caller { return withCaller(callers, who) })
}

// awaitEffect asks for what every user may read, until the member stops refusing.
func (g *grants) awaitEffect(ctx context.Context, who caller) {
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, effectTimeout, true, func(ctx context.Context) (bool, error) {
		response, err := asCaller{g.link, who}.get(ctx, "/version", "", "application/json")
		if err != nil {
			return false, err
		}
		return response.StatusCode != http.StatusForbidden, response.Body.Close()
	})
}
