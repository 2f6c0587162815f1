package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// Limits on a read of all clusters, whose answers the hub holds in memory.
const (
	fanOutBytes   = 64 << 20
	fanOutWidth   = 32
	fanOutTimeout = 30 * time.Second
)

var (
	memberRequests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	errTooLarge    = apierrors.NewRequestEntityTooLargeError(fmt.Sprintf(
		"the clusters' answers exceed %d MiB; use a selector or a namespace, or ask one cluster", fanOutBytes>>20))
)

// fanOut reads a path from every cluster that the caller may reach.
func (h *Handler) fanOut(w http.ResponseWriter, r *http.Request, who caller, path string) error {
	query := r.URL.Query()
	info, err := memberRequests.NewRequestInfo(&http.Request{Method: r.Method, URL: &url.URL{Path: path, RawQuery: query.Encode()}})
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if err := checkFanOut(r, info, query); err != nil {
		return err
	}
	clusters, err := allowedClusters(r.Context(), h.hub)
	if err != nil {
		return err
	}
	if !info.IsResourceRequest {
		return h.forwardToAny(w, r, clusters, who, path)
	}

	// A server may answer in one page, whatever the limit.
	query.Del("limit")
	accept := "application/json"
	if strings.Contains(r.Header.Get("Accept"), "as=Table") {
		accept = "application/json;as=Table;v=v1;g=meta.k8s.io"
	}
	var used atomic.Int64
	answers := make([]answer, len(clusters))
	group, ctx := errgroup.WithContext(r.Context())
	group.SetLimit(fanOutWidth)
	for i := range clusters {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, fanOutTimeout)
			defer cancel()
			backend, err := h.open(ctx, &clusters[i], who)
			var body []byte
			if err == nil {
				body, err = asCaller{backend, who}.read(ctx, path, query.Encode(), accept, &used)
			}
			answers[i] = answer{cluster: clusters[i].Name, body: body, err: err}
			if used.Load() > fanOutBytes {
				return errTooLarge
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	merged, warnings, err := merge(answers, info.Verb == "list")
	for _, text := range warnings {
		warning.AddWarning(r.Context(), "", text)
	}
	if err != nil {
		return err
	}
	body, err := json.Marshal(merged)
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}
	return err
}

func checkFanOut(r *http.Request, info *request.RequestInfo, query url.Values) error {
	var rejected string
	switch version := query.Get("resourceVersion"); {
	case r.Method != http.MethodGet:
		rejected = "the method " + r.Method
	case r.Header.Get("Upgrade") != "":
		rejected = "an upgrade"
	case info.IsResourceRequest && info.Verb != "get" && info.Verb != "list":
		rejected = "a " + info.Verb
	case !slices.Contains([]string{"", "status", "scale"}, info.Subresource):
		rejected = "the subresource " + info.Subresource
	case query.Get("continue") != "" || version != "" && version != "0":
		return apierrors.NewBadRequest(`a resourceVersion or continue token is one cluster's, and means nothing to cluster "*"`)
	default:
		return nil
	}
	return statusError(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, `cluster "*" only gets and lists; name one cluster for %s`, rejected)
}

// allowedClusters returns those that the caller could have named, of which there is at least one.
func allowedClusters(ctx context.Context, hub client.Client) ([]clusterv1alpha1.Cluster, error) {
	var all clusterv1alpha1.ClusterList
	if err := hub.List(ctx, &all); err != nil {
		return nil, err
	}
	who, _ := request.UserFrom(ctx)
	var clusters []clusterv1alpha1.Cluster
	for _, cluster := range all.Items {
		if allowed, err := mayProxy(ctx, hub, who, "get", cluster.Name); err != nil {
			return nil, err
		} else if allowed {
			clusters = append(clusters, cluster)
		}
	}
	if len(clusters) == 0 {
		return nil, statusError(http.StatusNotFound, metav1.StatusReasonNotFound, "there is no cluster that user %q may reach", who.GetName())
	}
	return clusters, nil
}

// forwardToAny lets the first usable cluster answer for all, which gives a client its discovery.
func (h *Handler) forwardToAny(w http.ResponseWriter, r *http.Request, clusters []clusterv1alpha1.Cluster, who caller, path string) (err error) {
	for i := range clusters {
		var backend *backend
		if backend, err = h.open(r.Context(), &clusters[i], who); err == nil {
			backend.forward(w, r, who, path)
			break
		}
	}
	return err
}

// read returns the body of a success, and adds its size to used as it arrives.
func (t asCaller) read(ctx context.Context, path, query, accept string, used *atomic.Int64) ([]byte, error) {
	response, err := t.get(ctx, path, query, accept)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(countingReader{response.Body, used})
	if err != nil {
		return nil, noAnswer(t.cluster, err)
	}
	if response.StatusCode == http.StatusOK {
		return body, nil
	}
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		return nil, statusError(int32(response.StatusCode), metav1.StatusReasonUnknown, "%s", response.Status)
	}
	status.Code = int32(response.StatusCode)
	return nil, &apierrors.StatusError{ErrStatus: status}
}

type countingReader struct {
	io.Reader
	used *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.used.Add(int64(n)) > fanOutBytes {
		return n, errTooLarge
	}
	return n, err
}
