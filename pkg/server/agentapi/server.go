package agentapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/cluster"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// BatchesPerSecond is the rate of report batches that all agents share.
const BatchesPerSecond = 200

// Server answers pull agents.
type Server struct {
	HubID string
	// Hub reads Clusters.
	Hub        client.Reader
	Works      *workstore.Store
	Kinds      *customkind.Registry
	Defaulted  func(ctx context.Context, manifest *unstructured.Unstructured, path []string) (bool, error)
	Unnamed    func(ctx context.Context, cluster string, found leftover.Copy) (known bool, err error)
	Capacity   *capacity.Ledger
	Heartbeats *cluster.Heartbeats
	Recorder   *events.Recorder
	// Monitor and Training are passed on to agents.
	Monitor  monitor.Options
	Training bool
	// Batches spreads the agents' report batches over time.
	Batches workstore.Pace

	// batchesInFlight counts the batches being handled, and batchMu lets one of them use the CPU at a time.
	batchesInFlight atomic.Int32
	batchMu         sync.Mutex
}

type route struct {
	version               schema.GroupVersion
	resource, subresource string
}

type handler func(*Server, *http.Request, *request.RequestInfo) (any, error)

var routes = map[route]struct {
	verb   string
	handle handler
}{
	{clusterv1alpha1.GroupVersion, "clusters", protocol.SubresourceAgent}:     {"get", onCluster((*Server).getConfig)},
	{clusterv1alpha1.GroupVersion, "clusters", protocol.SubresourceHeartbeat}: {"update", onCluster((*Server).putHeartbeat)},
	{clusterv1alpha1.GroupVersion, "clusters", protocol.SubresourceInventory}: {"update", onCluster((*Server).putInventory)},
	{clusterv1alpha1.GroupVersion, "clusters", protocol.SubresourceWarning}:   {"update", onCluster((*Server).putWarning)},
	{clusterv1alpha1.GroupVersion, "clusters", protocol.SubresourceUnnamed}:   {"update", onCluster((*Server).putUnnamed)},
	{clusterv1alpha1.GroupVersion, "clusters", protocol.SubresourceReports}:   {"update", onCluster((*Server).putReports)},
	{workv1alpha1.GroupVersion, "works", protocol.SubresourceRules}:           {"get", onManifest((*Server).getRules)},
	{workv1alpha1.GroupVersion, "works", protocol.SubresourceDefaulted}:       {"get", onManifest((*Server).getDefaulted)},
}

var (
	success = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}
	// errStarting has no Retry-After. The agents' own back-off grows, whereas a whole fleet that came back each second
	// would slow the start.
	errStarting = apierrors.NewServiceUnavailable("the hub is still starting")
)

// Routes answers the authorized requests for agents' subresources, and passes on the rest. server returns nil while
// the hub starts.
func Routes(server func() *Server, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, known := request.RequestInfoFrom(r.Context())
		if !known {
			next.ServeHTTP(w, r)
			return
		}
		h, known := routes[route{schema.GroupVersion{Group: info.APIGroup, Version: info.APIVersion}, info.Resource, info.Subresource}]
		// A Cluster has no namespace. A Role that names one must give no rights over it.
		if !known || len(info.Parts) != 3 || (info.Namespace == "") != (info.Resource == "clusters") {
			next.ServeHTTP(w, r)
			return
		}
		var answer any
		var err error
		switch s := server(); {
		case info.Verb != h.verb:
			err = apierrors.NewMethodNotSupported(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource + "/" + info.Subresource}, info.Verb)
		case s == nil:
			err = errStarting
		default:
			answer, err = h.handle(s, r, info)
		}
		if err != nil {
			responsewriters.ErrorNegotiated(err, scheme.Codecs, metav1.Unversioned, w, r)
			return
		}
		responsewriters.WriteRawJSON(http.StatusOK, answer, w)
	})
}

func readAtMost(body io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	switch {
	case err != nil:
		return nil, apierrors.NewBadRequest("reading the request: " + err.Error())
	case len(content) > limit:
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("the limit is %d bytes", limit))
	}
	return content, nil
}
