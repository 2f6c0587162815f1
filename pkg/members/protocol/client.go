package protocol

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// requestTimeout bounds every request but the list and watch of Works.
const requestTimeout = 30 * time.Second

// Client makes one agent's requests to its hub. Like any client-go client, it waits and retries on a Retry-After.
type Client struct {
	// Objects reads and writes the Cluster and the Lease.
	Objects client.Client

	cluster string
	config  *rest.Config
	rest    *rest.RESTClient
}

// NewClient returns the client of a cluster's agent. It sends no request.
func NewClient(config *rest.Config, cluster string) (*Client, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clusterv1alpha1.AddToScheme(scheme), workv1alpha1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout = -1, 0
	config.APIPath, config.GroupVersion = "/apis", new(workv1alpha1.GroupVersion)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{cluster: cluster, config: config}
	if c.rest, err = rest.RESTClientForConfigAndClient(config, connection); err != nil {
		return nil, err
	}

	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(clusterv1alpha1.GroupVersion.WithKind("Cluster"), meta.RESTScopeRoot)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	withTimeout := *connection
	withTimeout.Timeout = requestTimeout
	c.Objects, err = client.New(config, client.Options{Scheme: scheme, Mapper: mapper, HTTPClient: &withTimeout})
	return c, err
}

// Wrap returns a client on the same connection, whose requests go through a wrapper. Those of Objects do not.
func (c *Client) Wrap(wrapper transport.WrapperFunc) (_ *Client, err error) {
	wrapped := *c
	connection := &http.Client{Transport: wrapper(cmp.Or(c.rest.Client.Transport, http.DefaultTransport))}
	wrapped.rest, err = rest.RESTClientForConfigAndClient(c.config, connection)
	return &wrapped, err
}

// GetConfig asks for the agent's configuration.
func (c *Client) GetConfig(ctx context.Context) (AgentConfig, error) {
	return do[AgentConfig](ctx, c.onCluster(http.MethodGet, SubresourceAgent))
}

// Heartbeat tells the hub that the agent is alive, and returns the agent's configuration.
func (c *Client) Heartbeat(ctx context.Context) (AgentConfig, error) {
	return do[AgentConfig](ctx, c.onCluster(http.MethodPut, SubresourceHeartbeat))
}

// PutReports sends a Batch of reports, each of which is an encoded Report.
func (c *Client) PutReports(ctx context.Context, reports []json.RawMessage, reporter workstore.Reporter) (BatchResult, error) {
	return put[BatchResult](ctx, c, SubresourceReports, Batch[[]json.RawMessage]{Reports: reports, Reporter: reporter})
}

// PutUnnamed tells the hub of a copy that has no Work, and returns whether the hub has a record of it.
func (c *Client) PutUnnamed(ctx context.Context, found leftover.Copy) (known bool, err error) {
	result, err := put[UnnamedResult](ctx, c, SubresourceUnnamed, found)
	return result.Known, err
}

// PutWarning has the hub record an Event on the Cluster.
func (c *Client) PutWarning(ctx context.Context, warning Warning) error {
	_, err := put[metav1.Status](ctx, c, SubresourceWarning, warning)
	return err
}

// PutInventory sends an encoded capacity inventory.
func (c *Client) PutInventory(ctx context.Context, encoded []byte) error {
	var body bytes.Buffer
	compressor := gzip.NewWriter(&body)
	_, err := compressor.Write(encoded)
	if err := errors.Join(err, compressor.Close()); err != nil {
		return err
	}
	return c.onCluster(http.MethodPut, SubresourceInventory).SetHeader("Content-Type", runtime.ContentTypeJSON).
		SetHeader("Content-Encoding", "gzip").Body(body.Bytes()).Do(ctx).Error()
}

// GetWork reads a Work past the agent's watch. It uses works/status, because the hub forbids agents to get a Work
// itself while its copy might be retained.
func (c *Client) GetWork(ctx context.Context, name string) (workv1alpha1.Work, error) {
	return do[workv1alpha1.Work](ctx, c.onWork(name, "status"))
}

// GetRules returns the description of the kind of a Work's manifest.
func (c *Client) GetRules(ctx context.Context, work string) (customkind.Description, error) {
	return do[customkind.Description](ctx, c.onWork(work, SubresourceRules))
}

// GetDefaulted reports whether a field of a Work's manifest is only the hub's default.
func (c *Client) GetDefaulted(ctx context.Context, work string, path []string) (bool, error) {
	request := c.onWork(work, SubresourceDefaulted)
	for _, level := range path {
		request.Param("path", level)
	}
	result, err := do[DefaultedResult](ctx, request)
	return result.Defaulted, err
}

// ListWorks returns the request that lists the cluster's Works.
func (c *Client) ListWorks(options metav1.ListOptions) *rest.Request {
	return c.works().VersionedParams(&options, metav1.ParameterCodec)
}

// WatchWorks returns the request that watches the cluster's Works. The watch leaves out the status updates of batches
// that name reporter. holding is the workstore.Holding of the Works that the agent has already, or empty.
func (c *Client) WatchWorks(options metav1.ListOptions, reporter workstore.Reporter, holding string) *rest.Request {
	options.Watch = true
	return c.ListWorks(options).Param(workstore.OmitReportsParameter, strconv.FormatUint(uint64(reporter), 10)).Param(workstore.HoldingParameter, holding)
}

func (c *Client) works() *rest.Request {
	return c.rest.Get().Namespace(clusterv1alpha1.ExecutionNamespacePrefix + c.cluster).Resource("works")
}

func (c *Client) onWork(name, subresource string) *rest.Request {
	return c.works().Name(name).SubResource(subresource).Timeout(requestTimeout)
}

func (c *Client) onCluster(verb, subresource string) *rest.Request {
	return c.rest.Verb(verb).AbsPath("/apis", clusterv1alpha1.GroupVersion.String()).
		Resource("clusters").Name(c.cluster).SubResource(subresource).Timeout(requestTimeout)
}

func put[Result any](ctx context.Context, c *Client, subresource string, body any) (result Result, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return result, err
	}
	return do[Result](ctx, c.onCluster(http.MethodPut, subresource).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(encoded))
}

func do[Result any](ctx context.Context, request *rest.Request) (result Result, err error) {
	response := request.Do(ctx)
	if err := response.Error(); err != nil {
		return result, err
	}
	body, _ := response.Raw()
	err = json.Unmarshal(body, &result)
	return result, err
}
