package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reasons of a Cluster's Ready condition.
const (
	ReasonReady            = "ClusterReady"
	ReasonNotReachable     = "ClusterNotReachable"
	ReasonNotReady         = "ClusterNotReady"
	ReasonCollectionFailed = "StatusCollectionFailed"
	ReasonWrongMember      = "WrongMember"
)

// Health is the outcome of one probe. The same state of a member always gives the same message.
type Health struct {
	Reason, Message string
}

// Healthy is the Health of a member that can be used.
var Healthy = Health{Reason: ReasonReady, Message: "The member's API server passes its health check."}

// OK reports whether the member can be used.
func (h Health) OK() bool { return h.Reason == ReasonReady }

// Client asks a member about itself. Only a call's context bounds it.
type Client struct {
	config    *rest.Config
	http      *http.Client
	discovery *discovery.DiscoveryClient
}

// NewClient sends no request.
func NewClient(connection Connection) (*Client, error) {
	config, err := connection.Config()
	if err != nil {
		return nil, err
	}
	return ClientFor(config)
}

// ClientFor returns a Client of the member that config reaches. It sends no request.
func ClientFor(config *rest.Config) (c *Client, err error) {
	c = &Client{config: config}
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	if c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, c.http); err != nil {
		return nil, err
	}
	return c, nil
}

// Config returns a configuration that the caller may change.
func (c *Client) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Probe asks /readyz, or /healthz where there is none.
func (c *Client) Probe(ctx context.Context) Health {
	body, err := c.discovery.RESTClient().Get().AbsPath("/readyz").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		body, err = c.discovery.RESTClient().Get().AbsPath("/healthz").DoRaw(ctx)
	}
	return healthOf(body, err)
}

func healthOf(body []byte, err error) Health {
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return Healthy
	case apierrors.IsUnauthorized(err):
		return Health{ReasonCollectionFailed, "The member rejects the hub's token as unauthorized: it was revoked or has expired."}
	case apierrors.IsForbidden(err):
		return Health{ReasonCollectionFailed, "The member forbids the hub's account to read its health."}
	case !errors.As(err, &answer):
		return Health{ReasonNotReachable, "The member is not reachable: " + Cause(err)}
	}
	message := fmt.Sprintf("The member answers its health check with status %d", answer.Status().Code)
	var failed []string
	for line := range strings.Lines(string(body)) {
		if check, ok := strings.CutPrefix(line, "[-]"); ok {
			name, _, _ := strings.Cut(strings.TrimSpace(check), " ")
			failed = append(failed, name)
		}
	}
	if len(failed) > 0 {
		message += "; failed: " + strings.Join(failed, ", ")
	}
	return Health{ReasonNotReady, truncate(message)}
}

// changing matches what differs between two errors with the same cause: a connection's local port, and the time of day in
// the error about an expired certificate.
var changing = regexp.MustCompile(`\S+:\d+->|current time \S+ is `)

// Cause describes a failed request so that a lasting failure does not rewrite the Cluster's status at every probe.
func Cause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "it does not answer in time"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return truncate(changing.ReplaceAllString(err.Error(), ""))
}

// truncate keeps a member's own text well within the limit of a condition's message.
func truncate(message string) string {
	const limit = 1024
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit], "") + "..."
}

// ClusterID returns what tells a hub or a member from any other cluster: the UID of its kube-system namespace, which
// cannot be deleted and is part of any backup.
func ClusterID(ctx context.Context, cluster client.Reader) (string, error) {
	var system corev1.Namespace
	err := cluster.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	return string(system.UID), err
}

// ID returns the member's ClusterID.
func (c *Client) ID(ctx context.Context) (string, error) {
	var system corev1.Namespace
	err := c.discovery.RESTClient().Get().AbsPath("/api/v1/namespaces", metav1.NamespaceSystem).
		SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx).Into(&system)
	if err == nil && system.UID == "" {
		err = errors.New("its answer is not a namespace")
	}
	return string(system.UID), err
}
