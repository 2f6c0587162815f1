package pull

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/cluster"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/trainer"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const (
	maxWarningBytes = 16 << 10
	maxMessage      = 1024
	maxPathDepth    = 32
	// maxBatches leaves most of the API server's 200 writes in flight to heartbeats and users.
	maxBatches = 50
	// BatchesPerSecond is the pace of a whole fleet's reports.
	BatchesPerSecond = 200
)

var warningReasons = []string{agent.ReasonUnnamed, trainer.ReasonFailed, trainer.ReasonStoodDown}

// Server is the hub's side of pull mode. It trusts nothing that an agent sends.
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
	Pace       cluster.Options
	Training   bool
	// Batches is told of each batch of reports.
	Batches workstore.Pace

	// inHand counts batches, of which taking lets one at a time use the CPU.
	inHand atomic.Int32
	taking sync.Mutex
}

type route struct {
	version               schema.GroupVersion
	resource, subresource string
}

type handler struct {
	verb   string
	answer func(*Server, *http.Request, *request.RequestInfo) (any, error)
}

var routes = map[route]handler{
	{clusterv1alpha1.GroupVersion, "clusters", briefingPath}:  {"get", (*Server).brief},
	{clusterv1alpha1.GroupVersion, "clusters", heartbeatPath}: {"update", (*Server).takeHeartbeat},
	{clusterv1alpha1.GroupVersion, "clusters", inventoryPath}: {"update", (*Server).takeInventory},
	{clusterv1alpha1.GroupVersion, "clusters", warningPath}:   {"update", (*Server).takeWarning},
	{clusterv1alpha1.GroupVersion, "clusters", unnamedPath}:   {"update", (*Server).takeUnnamed},
	{clusterv1alpha1.GroupVersion, "clusters", reportsPath}:   {"update", (*Server).takeReports},
	{workv1alpha1.GroupVersion, "works", rulesPath}:           {"get", (*Server).describe},
	{workv1alpha1.GroupVersion, "works", defaultedPath}:       {"get", (*Server).judge},
}

var success = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}

// Routes answers the authorized requests for agents' subresources, and passes on the rest. server returns nil while
// the hub starts.
func Routes(server func() *Server, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, known := request.RequestInfoFrom(r.Context())
		var h handler
		if known {
			h, known = routes[route{schema.GroupVersion{Group: info.APIGroup, Version: info.APIVersion}, info.Resource, info.Subresource}]
		}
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
			err = notYet()
		default:
			answer, err = h.answer(s, r, info)
		}
		code := http.StatusOK
		if err != nil {
			status := responsewriters.ErrorToAPIStatus(err)
			if seconds, later := apierrors.SuggestsClientDelay(err); later {
				w.Header().Set("Retry-After", strconv.Itoa(max(seconds, 1)))
			}
			answer, code = status, int(status.Code)
		}
		responsewriters.WriteRawJSON(code, answer, w)
	})
}

// notYet names no delay: the agents' own back-off grows, while a whole fleet that came back each second would slow the start.
func notYet() error { return apierrors.NewServiceUnavailable("the hub is still starting") }

// pulling returns a Cluster, unless the hub looks after it itself. It must not be changed.
func (s *Server) pulling(ctx context.Context, name string) (*clusterv1alpha1.Cluster, error) {
	c := &clusterv1alpha1.Cluster{}
	resource := clusterv1alpha1.GroupVersion.WithResource("clusters").GroupResource()
	switch err := s.Hub.Get(ctx, client.ObjectKey{Name: name}, c, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		return nil, apierrors.NewNotFound(resource, name)
	case err != nil:
		return nil, notYet()
	case c.Spec.SyncMode != clusterv1alpha1.Pull:
		return nil, apierrors.NewConflict(resource, name, errors.New("its syncMode is not Pull, so it needs no agent"))
	}
	return c, nil
}

func (s *Server) brief(r *http.Request, info *request.RequestInfo) (any, error) {
	c, err := s.pulling(r.Context(), info.Name)
	if err != nil {
		return nil, err
	}
	lease := metav1.Duration{Duration: s.Heartbeats.LeasePeriod(s.Pace)}
	return briefing{ClusterVersion: c.ResourceVersion, LeasePeriod: lease, Inventory: s.Capacity.Cluster(c.Name).Digest(), settings: settings{
		HubID: s.HubID, ClusterUID: c.UID, MemberID: c.Spec.ID, Training: s.Training,
		StatusPeriod:     metav1.Duration{Duration: s.Pace.StatusPeriod},
		FailureThreshold: metav1.Duration{Duration: s.Pace.FailureThreshold},
		SuccessThreshold: metav1.Duration{Duration: s.Pace.SuccessThreshold},
	}}, nil
}

func (s *Server) takeHeartbeat(r *http.Request, info *request.RequestInfo) (any, error) {
	s.Heartbeats.Beat(info.Name)
	return s.brief(r, info)
}

func (s *Server) takeInventory(r *http.Request, info *request.RequestInfo) (any, error) {
	if _, err := s.pulling(r.Context(), info.Name); err != nil {
		return nil, err
	}
	body, err := gzip.NewReader(io.LimitReader(r.Body, capacity.MaxInventoryBytes))
	if err != nil {
		return nil, apierrors.NewBadRequest("an inventory must be compressed with gzip: " + err.Error())
	}
	encoded, err := readAtMost(body, capacity.MaxInventoryBytes)
	if err != nil {
		return nil, err
	}
	if err := s.Capacity.Cluster(info.Name).SetInventory(encoded); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return success, nil
}

func (s *Server) takeWarning(r *http.Request, info *request.RequestInfo) (any, error) {
	c, err := s.pulling(r.Context(), info.Name)
	if err != nil {
		return nil, err
	}
	encoded, err := readAtMost(r.Body, maxWarningBytes)
	if err != nil {
		return nil, err
	}
	var sent warning
	if json.Unmarshal(encoded, &sent) != nil || !slices.Contains(warningReasons, sent.Reason) {
		return nil, apierrors.NewBadRequest("a warning needs a message and one of the reasons " + strings.Join(warningReasons, ", "))
	}
	s.Recorder.Warning(c, sent.Reason, shortened(sent.Message))
	return success, nil
}

func (s *Server) takeReports(r *http.Request, info *request.RequestInfo) (any, error) {
	if _, err := s.pulling(r.Context(), info.Name); err != nil {
		return nil, err
	}
	if !s.Works.IsOpen() {
		return nil, notYet()
	}
	defer s.inHand.Add(-1)
	if s.inHand.Add(1) > maxBatches {
		return nil, apierrors.NewTooManyRequests("the hub is busy with the reports of other agents", 2)
	}
	encoded, err := readAtMost(r.Body, maxBatchBytes)
	if err != nil {
		return nil, err
	}
	s.taking.Lock()
	defer s.taking.Unlock()
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	// The decoder skips what an array has no room for.
	var sent batchOf[[maxReports + 1]*report]
	if json.Unmarshal(encoded, &sent) != nil || sent.Reports[maxReports] != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a batch is a JSON object with at most %d reports", maxReports))
	}
	answer := receipt{Refused: map[string]string{}, Gap: metav1.Duration{Duration: s.Batches.Gap(time.Now())}}
	for _, one := range sent.Reports {
		if one == nil {
			continue
		}
		key, work := s.Works.GetAt(clusterv1alpha1.ExecutionNamespacePrefix+info.Name, one.Name, one.ResourceVersion)
		if work == nil {
			continue
		}
		if problems := workstore.ValidateStatus(key.GroupKind(), one.Status); len(problems) > 0 {
			answer.Refused[one.Name] = shortened(problems[0].Error())
			continue
		}
		for work != nil {
			if _, err := s.Works.UpdateStatus(key, work, one.Status, sent.Reporter); err == nil {
				break
			}
			key, work = s.Works.GetAt(work.Namespace, one.Name, one.ResourceVersion)
		}
	}
	return answer, nil
}

func shortened(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")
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

func (s *Server) manifest(info *request.RequestInfo) (*unstructured.Unstructured, error) {
	if !s.Works.IsOpen() {
		return nil, notYet()
	}
	if _, work := s.Works.Get(info.Namespace, info.Name); work != nil && agent.ManifestOf(work) != nil {
		return agent.ManifestOf(work), nil
	}
	return nil, apierrors.NewNotFound(workv1alpha1.GroupVersion.WithResource("works").GroupResource(), info.Name)
}

func (s *Server) describe(_ *http.Request, info *request.RequestInfo) (any, error) {
	rendered, err := s.manifest(info)
	if err != nil {
		return nil, err
	}
	return s.Kinds.Describe(rendered.GroupVersionKind()), nil
}

func (s *Server) judge(r *http.Request, info *request.RequestInfo) (any, error) {
	rendered, err := s.manifest(info)
	if err != nil {
		return nil, err
	}
	path := r.URL.Query()["path"]
	if len(path) == 0 || len(path) > maxPathDepth {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("give the parameter path for each of the field's 1 to %d levels", maxPathDepth))
	}
	// The hub tries the template without the field. That must stay the same object, and tell nothing of what the
	// member's manifest leaves out.
	if slices.Contains([]string{"apiVersion", "kind", "metadata"}, path[0]) || agent.Without(rendered, path) == rendered {
		return verdict{}, nil
	}
	defaulted, err := s.Defaulted(r.Context(), rendered, path)
	if err != nil {
		return nil, apierrors.NewInternalError(errors.New(manifest.Redact(err.Error(), rendered)))
	}
	return verdict{Defaulted: defaulted}, nil
}
