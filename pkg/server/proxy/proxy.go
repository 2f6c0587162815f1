package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

const (
	resource    = "clusters"
	subresource = "proxy"
	// everyCluster is the name that stands for all of them.
	everyCluster = "*"
)

// Handler answers requests for clusters/proxy that the hub has authorized. It keeps nothing that another replica of
// the hub would need.
type Handler struct {
	hub  client.Client
	next http.Handler
	// backends holds a *backend by cluster name.
	backends *cache.Expiring
}

// New returns a Handler that hands every other request to next. hub is an uncached client with every right.
func New(hub client.Client, next http.Handler) *Handler {
	return &Handler{hub: hub, next: next, backends: cache.NewExpiring()}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, ok := request.RequestInfoFrom(r.Context())
	if !ok || info.APIGroup != clusterv1alpha1.GroupVersion.Group || info.Resource != resource || info.Subresource != subresource {
		h.next.ServeHTTP(w, r)
		return
	}
	if err := h.serve(w, r, info.Name); err != nil {
		fail(w, err)
	}
}

func (h *Handler) serve(w http.ResponseWriter, r *http.Request, name string) error {
	path, err := memberPath(r.URL, name)
	if err != nil {
		return err
	}
	who, err := callerOf(r.Context())
	if err != nil {
		return err
	}
	if name == everyCluster {
		return h.fanOut(w, r, who, path)
	}
	cluster := &clusterv1alpha1.Cluster{}
	if err := h.hub.Get(r.Context(), client.ObjectKey{Name: name}, cluster); err != nil {
		return err
	}
	backend, err := h.open(r.Context(), cluster, who)
	if err != nil {
		return err
	}
	backend.forward(w, r, who, path)
	return nil
}

// caller is a user of the hub, as a member gets to know it.
type caller struct {
	name string
	// groups are sorted, and lack those that the member adds by itself.
	groups []string
}

func callerOf(ctx context.Context) (caller, error) {
	info, ok := request.UserFrom(ctx)
	if !ok {
		return caller{}, apierrors.NewUnauthorized("the request has no user")
	}
	groups := slices.DeleteFunc(slices.Sorted(slices.Values(info.GetGroups())), func(group string) bool {
		return group == user.AllAuthenticated || group == user.AllUnauthenticated
	})
	for _, name := range append([]string{info.GetName()}, groups...) {
		// A header loses the spaces around it, and the member would see someone else.
		if name == "" || name != strings.TrimSpace(name) {
			return caller{}, statusError(http.StatusForbidden, metav1.StatusReasonForbidden, "the user or group %q cannot be impersonated", name)
		}
	}
	return caller{name: info.GetName(), groups: slices.Compact(groups)}, nil
}

func (c caller) key() string { return fmt.Sprintf("%q%q", c.name, c.groups) }

func statusError(code int32, reason metav1.StatusReason, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: code, Reason: reason, Message: fmt.Sprintf(format, args...),
	}}
}

func unavailable(cluster, format string, args ...any) error {
	return apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %q ", cluster) + fmt.Sprintf(format, args...))
}

func fail(w http.ResponseWriter, err error) {
	var known apierrors.APIStatus
	if !errors.As(err, &known) {
		known = apierrors.NewInternalError(err)
	}
	status := known.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	responsewriters.WriteRawJSON(int(status.Code), status, w)
}
