package agentapi

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/members/trainer"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const (
	maxWarningBytes = 16 << 10
	// maxUnnamedBytes holds the longest names, and keeps an Event about them short.
	maxUnnamedBytes = 2 << 10
	// maxBatchesInFlight leaves most of the API server's 200 writes in flight to heartbeats and users.
	maxBatchesInFlight = 50
)

var warningReasons = []string{trainer.ReasonFailed, trainer.ReasonStoodDown}

// onCluster gives a handler the Pull cluster that the request names. It comes from the cache, and must not be changed.
func onCluster(handle func(*Server, *http.Request, *clusterv1alpha1.Cluster) (any, error)) handler {
	resource := clusterv1alpha1.GroupVersion.WithResource("clusters").GroupResource()
	return func(s *Server, r *http.Request, info *request.RequestInfo) (any, error) {
		c := &clusterv1alpha1.Cluster{}
		switch err := s.Hub.Get(r.Context(), client.ObjectKey{Name: info.Name}, c, client.UnsafeDisableDeepCopy); {
		case apierrors.IsNotFound(err):
			return nil, apierrors.NewNotFound(resource, info.Name)
		case err != nil:
			return nil, errStarting
		case c.Spec.SyncMode != clusterv1alpha1.Pull:
			return nil, apierrors.NewConflict(resource, info.Name, errors.New("its syncMode is not Pull, so it needs no agent"))
		}
		return handle(s, r, c)
	}
}

func (s *Server) getConfig(_ *http.Request, c *clusterv1alpha1.Cluster) (any, error) {
	return protocol.AgentConfig{
		Version:        protocol.Version,
		ClusterVersion: c.ResourceVersion,
		LeasePeriod:    metav1.Duration{Duration: s.Heartbeats.LeasePeriod(s.Monitor.StatusPeriod)},
		Inventory:      s.Capacity.Cluster(c.Name).Digest(),
		SessionConfig: protocol.SessionConfig{
			HubID: s.HubID, ClusterUID: c.UID, MemberID: c.Spec.ID, Training: s.Training,
			StatusPeriod:     metav1.Duration{Duration: s.Monitor.StatusPeriod},
			FailureThreshold: metav1.Duration{Duration: s.Monitor.FailureThreshold},
			SuccessThreshold: metav1.Duration{Duration: s.Monitor.SuccessThreshold},
		},
	}, nil
}

func (s *Server) putHeartbeat(r *http.Request, c *clusterv1alpha1.Cluster) (any, error) {
	s.Heartbeats.Record(c.Name)
	return s.getConfig(r, c)
}

func (s *Server) putInventory(r *http.Request, c *clusterv1alpha1.Cluster) (any, error) {
	body, err := gzip.NewReader(io.LimitReader(r.Body, capacity.MaxInventoryBytes))
	if err != nil {
		return nil, apierrors.NewBadRequest("an inventory must be compressed with gzip: " + err.Error())
	}
	encoded, err := readAtMost(body, capacity.MaxInventoryBytes)
	if err != nil {
		return nil, err
	}
	if err := s.Capacity.Cluster(c.Name).SetInventory(encoded); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return success, nil
}

func (s *Server) putWarning(r *http.Request, c *clusterv1alpha1.Cluster) (any, error) {
	encoded, err := readAtMost(r.Body, maxWarningBytes)
	if err != nil {
		return nil, err
	}
	var warning protocol.Warning
	if json.Unmarshal(encoded, &warning) != nil || !slices.Contains(warningReasons, warning.Reason) {
		return nil, apierrors.NewBadRequest("a warning needs a message and one of the reasons " + strings.Join(warningReasons, ", "))
	}
	s.Recorder.Warning(c, warning.Reason, protocol.Truncate(warning.Message))
	return success, nil
}

func (s *Server) putUnnamed(r *http.Request, c *clusterv1alpha1.Cluster) (any, error) {
	if !s.Works.IsOpen() {
		return nil, errStarting
	}
	encoded, err := readAtMost(r.Body, maxUnnamedBytes)
	if err != nil {
		return nil, err
	}
	var found leftover.Copy
	err = json.Unmarshal(encoded, &found)
	version := schema.FromAPIVersionAndKind(found.APIVersion, found.Kind).Version
	if err != nil || found.Kind == "" || found.Name == "" || len(validation.IsDNS1035Label(version)) > 0 {
		return nil, apierrors.NewBadRequest("a copy needs an apiVersion, a kind and a name")
	}
	known, err := s.Unnamed(r.Context(), c.Name, found)
	return protocol.UnnamedResult{Known: known}, err
}

func (s *Server) putReports(r *http.Request, c *clusterv1alpha1.Cluster) (any, error) {
	if !s.Works.IsOpen() {
		return nil, errStarting
	}
	defer s.batchesInFlight.Add(-1)
	if s.batchesInFlight.Add(1) > maxBatchesInFlight {
		return nil, apierrors.NewTooManyRequests("the hub is busy with the reports of other agents", 2)
	}
	encoded, err := readAtMost(r.Body, protocol.MaxBatchBytes)
	if err != nil {
		return nil, err
	}
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	// The decoder skips the elements that do not fit in an array, so a huge batch allocates nothing more.
	var batch protocol.Batch[[protocol.MaxReports + 1]*protocol.Report]
	if json.Unmarshal(encoded, &batch) != nil || batch.Reports[protocol.MaxReports] != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a batch is a JSON object with at most %d reports", protocol.MaxReports))
	}
	result := protocol.BatchResult{Rejected: map[string]string{}, Gap: metav1.Duration{Duration: s.Batches.Gap(time.Now())}}
	for _, report := range batch.Reports {
		if report == nil {
			continue
		}
		key, work := s.Works.GetAt(clusterv1alpha1.ExecutionNamespacePrefix+c.Name, report.Name, report.ResourceVersion)
		if work == nil {
			continue
		}
		if problems := workstore.ValidateStatus(key.GroupKind(), report.Status); len(problems) > 0 {
			result.Rejected[report.Name] = protocol.Truncate(problems[0].Error())
			continue
		}
		for work != nil {
			if _, err := s.Works.UpdateStatus(key, work, report.Status, batch.Reporter); err == nil {
				break
			}
			key, work = s.Works.GetAt(work.Namespace, report.Name, report.ResourceVersion)
		}
	}
	return result, nil
}
