package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// terminationTimeout is how long a join waits for what an unjoin or a failed join has just deleted.
const terminationTimeout = time.Minute

// undoLog creates objects and remembers them, so that a failed join can remove those and no others.
type undoLog struct {
	entries []entry
}

type entry struct {
	server server
	obj    client.Object
}

// create lets a request finish even if ctx ends, since it could not otherwise tell what there is to undo.
func (l *undoLog) create(ctx context.Context, on server, obj client.Object) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := on.Create(context.WithoutCancel(ctx), obj)
	var answer apierrors.APIStatus
	if rejected := errors.As(err, &answer) && !apierrors.IsTimeout(err); !rejected {
		l.entries = append(l.entries, entry{on, obj})
	}
	if err != nil {
		return fmt.Errorf("creating %s on the %s: %w", on.describe(obj), on.name, err)
	}
	return nil
}

// ensure creates obj unless it exists. One that is being deleted is waited for first.
func (l *undoLog) ensure(ctx context.Context, on server, obj client.Object) error {
	err := wait.PollUntilContextTimeout(ctx, 4*pollInterval, terminationTimeout, true, func(context.Context) (bool, error) {
		found := obj.DeepCopyObject().(client.Object)
		switch err := on.Get(ctx, client.ObjectKeyFromObject(obj), found); {
		case apierrors.IsNotFound(err):
			return true, client.IgnoreAlreadyExists(l.create(ctx, on, obj))
		case err != nil:
			return false, fmt.Errorf("reading %s on the %s: %w", on.describe(obj), on.name, err)
		}
		return found.GetDeletionTimestamp() == nil, nil
	})
	if timedOut(err) {
		return fmt.Errorf("%s on the %s is still being deleted after %s", on.describe(obj), on.name, terminationTimeout)
	}
	return err
}

// timedOut reports whether a poll has reached its own deadline. That of a request within it comes wrapped.
func timedOut(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) && errors.Unwrap(err) == nil
}

// rollBack removes what was created, newest first. It returns the failure that led to it, and names what is left.
func (l *undoLog) rollBack(ctx context.Context, failure error) error {
	if ctx.Err() != nil {
		failure = fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}
	var left []string
	var cause error
	// Each server has its own time, so that one that hangs does not keep the other from being cleaned.
	deadlines := map[string]time.Time{}
	for _, e := range slices.Backward(l.entries) {
		if _, ok := deadlines[e.server.name]; !ok {
			deadlines[e.server.name] = time.Now().Add(requestTimeout)
		}
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadlines[e.server.name])
		if err := client.IgnoreNotFound(l.remove(ctx, e)); err != nil {
			left = append(left, e.server.describe(e.obj)+" on the "+e.server.name)
			cause = err
		}
		cancel()
	}
	if cause != nil {
		return fmt.Errorf("%w; could not remove %s: %w", failure, strings.Join(left, ", "), cause)
	}
	return failure
}

// remove leaves alone what another join has come to rely on in the meantime.
func (l *undoLog) remove(ctx context.Context, e entry) error {
	var unchanged client.Preconditions
	if uid := e.obj.GetUID(); uid != "" {
		unchanged.UID = &uid
	}
	switch obj := e.obj.(type) {
	case *corev1.Namespace:
		var secrets corev1.SecretList
		if err := e.server.List(ctx, &secrets, client.InNamespace(obj.Name)); err != nil {
			return err
		}
		if slices.ContainsFunc(secrets.Items, func(s corev1.Secret) bool { return madeByJoin(&s) }) {
			return nil
		}
	case *corev1.Secret:
		// A member fills in its token Secrets. A hub's Secret is rewritten only by a join that won the name.
		if obj.Type != corev1.SecretTypeServiceAccountToken && obj.ResourceVersion != "" {
			unchanged.ResourceVersion = &obj.ResourceVersion
		}
	}
	if err := e.server.Delete(ctx, e.obj, unchanged); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}
