package pull

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
)

const (
	// component is the agent's user agent, and the start of its Lease's name on the member.
	component = "flotilla-agent"
	// requestTimeout bounds every request to the hub but the list and watch of Works.
	requestTimeout = 30 * time.Second
)

// hubClient makes one agent's requests. Like any of client-go's, it waits and tries again on a Retry-After.
type hubClient struct {
	cluster, namespace string
	// objects is for the Cluster and the Lease.
	objects         client.Client
	clusters, works *rest.RESTClient
	config          *rest.Config
	connection      *http.Client
}

func newHubClient(config *rest.Config, cluster string) (*hubClient, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clusterv1alpha1.AddToScheme(scheme), workv1alpha1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	config = rest.CopyConfig(config)
	config.UserAgent, config.QPS, config.Timeout = component, -1, 0
	config.APIPath, config.NegotiatedSerializer = "/apis", serializer.NewCodecFactory(scheme).WithoutConversion()
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	h := &hubClient{cluster: cluster, namespace: clusterv1alpha1.ExecutionNamespacePrefix + cluster, config: config}
	if err := h.use(connection); err != nil {
		return nil, err
	}

	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(clusterv1alpha1.GroupVersion.WithKind("Cluster"), meta.RESTScopeRoot)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	impatient := *connection
	impatient.Timeout = requestTimeout
	h.objects, err = client.New(config, client.Options{Scheme: scheme, Mapper: mapper, HTTPClient: &impatient})
	return h, err
}

func (h *hubClient) use(connection *http.Client) (err error) {
	group := func(version schema.GroupVersion) (*rest.RESTClient, error) {
		config := rest.CopyConfig(h.config)
		config.GroupVersion = &version
		return rest.RESTClientForConfigAndClient(config, connection)
	}
	h.connection = connection
	if h.clusters, err = group(clusterv1alpha1.GroupVersion); err != nil {
		return err
	}
	h.works, err = group(workv1alpha1.GroupVersion)
	return err
}

// behind returns a client on the same connection, whose requests about Works end with a term.
func (h *hubClient) behind(fence leader.Fence) (*hubClient, error) {
	fenced, connection := *h, *h.connection
	connection.Transport = fence.Wrap(cmp.Or(connection.Transport, http.DefaultTransport))
	return &fenced, fenced.use(&connection)
}

func (h *hubClient) onCluster(verb, subresource string) *rest.Request {
	return h.clusters.Verb(verb).Resource("clusters").Name(h.cluster).SubResource(subresource).Timeout(requestTimeout)
}

func (h *hubClient) onWork(verb, name string, subresource ...string) *rest.Request {
	return h.works.Verb(verb).Namespace(h.namespace).Resource("works").Name(name).SubResource(subresource...).Timeout(requestTimeout)
}

func answerTo[T any](ctx context.Context, request *rest.Request) (answer T, err error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return answer, err
	}
	body, _ := result.Raw()
	return answer, json.Unmarshal(body, &answer)
}

func (h *hubClient) briefing(ctx context.Context) (briefing, error) {
	return answerTo[briefing](ctx, h.onCluster("GET", briefingPath))
}

func (h *hubClient) heartbeat(ctx context.Context) (briefing, error) {
	return answerTo[briefing](ctx, h.onCluster("PUT", heartbeatPath))
}

func (h *hubClient) rules(ctx context.Context, work string) (customkind.Description, error) {
	return answerTo[customkind.Description](ctx, h.onWork("GET", work, rulesPath))
}

func (h *hubClient) defaulted(ctx context.Context, work string, path []string) (bool, error) {
	request := h.onWork("GET", work, defaultedPath)
	for _, level := range path {
		request.Param("path", level)
	}
	answer, err := answerTo[verdict](ctx, request)
	return answer.Defaulted, err
}

// stillDue fails unless the hub has this terminating Work now, however far the watch is behind.
func (h *hubClient) stillDue(ctx context.Context, work *workv1alpha1.Work) error {
	now, err := answerTo[workv1alpha1.Work](ctx, h.onWork("GET", work.Name, "status"))
	if err != nil {
		return err
	}
	const token = flotillav1alpha1.WithdrawalAnnotation
	preserves := func(w *workv1alpha1.Work) bool {
		return w.Spec.PreserveResourcesOnDeletion != nil && *w.Spec.PreserveResourcesOnDeletion
	}
	if now.UID != work.UID || now.DeletionTimestamp == nil || now.Annotations[token] != work.Annotations[token] || preserves(&now) != preserves(work) {
		return errors.New("the Work has changed")
	}
	return nil
}

func (h *hubClient) putReports(ctx context.Context, reports batch) (receipt, error) {
	body, err := json.Marshal(reports)
	if err != nil {
		return receipt{}, err
	}
	return answerTo[receipt](ctx, h.onCluster("PUT", reportsPath).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
}

func (h *hubClient) putInventory(ctx context.Context, encoded []byte) error {
	var body bytes.Buffer
	compressor := gzip.NewWriter(&body)
	_, err := compressor.Write(encoded)
	if err := errors.Join(err, compressor.Close()); err != nil {
		return err
	}
	return h.onCluster("PUT", inventoryPath).SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Content-Encoding", "gzip").
		Body(body.Bytes()).Do(ctx).Error()
}

func (h *hubClient) putWarning(ctx context.Context, w warning) error {
	body, err := json.Marshal(w)
	if err != nil {
		return err
	}
	return h.onCluster("PUT", warningPath).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx).Error()
}
