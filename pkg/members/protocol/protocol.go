package protocol

import (
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// Version is raised by each release whose agent needs something that the hub of the release before does not serve.
const Version = 1

// The subresources of Clusters and Works that an agent uses.
const (
	// GET clusters/NAME/agent returns an AgentConfig.
	SubresourceAgent = "agent"
	// PUT clusters/NAME/heartbeat returns an AgentConfig too, and counts as a renewal of the Lease.
	SubresourceHeartbeat = "heartbeat"
	// PUT clusters/NAME/inventory takes a capacity inventory, compressed with gzip.
	SubresourceInventory = "inventory"
	// PUT clusters/NAME/warning takes a Warning.
	SubresourceWarning = "warning"
	// PUT clusters/NAME/unnamed takes a leftover.Copy, and returns an UnnamedResult.
	SubresourceUnnamed = "unnamed"
	// PUT clusters/NAME/reports takes a Batch, and returns a BatchResult.
	SubresourceReports = "reports"
	// GET works/NAME/rules returns the description of the manifest's kind.
	SubresourceRules = "rules"
	// GET works/NAME/defaulted?path=spec&path=field returns a DefaultedResult.
	SubresourceDefaulted = "defaulted"
)

// The limits of a Batch.
const (
	MaxReports    = 500
	MaxBatchBytes = 3 << 20
)

// ErrHubTooOld means that an agent was upgraded before its hub.
var ErrHubTooOld = errors.New("the hub is of an older release than this agent: upgrade the hub, or run the agent of the hub's release")

// AgentConfig is the hub's answer to each heartbeat.
type AgentConfig struct {
	SessionConfig
	// Version is the hub's version of the protocol.
	Version int `json:"version"`
	// Inventory is the digest of the inventory that the hub holds, if it holds one.
	Inventory string `json:"inventory,omitempty"`
	// ClusterVersion is the Cluster's resource version, so that the agent reads it only when it has changed.
	ClusterVersion string `json:"clusterVersion"`
	// LeasePeriod is how often the agent renews its Lease. In between, it only sends heartbeats.
	LeasePeriod metav1.Duration `json:"leasePeriod"`
}

// SessionConfig is the part of an AgentConfig that makes an agent restart its session when it changes.
type SessionConfig struct {
	HubID      string    `json:"hubID"`
	ClusterUID types.UID `json:"clusterUID"`
	// MemberID is the Cluster's spec.id.
	MemberID         string          `json:"memberID,omitempty"`
	StatusPeriod     metav1.Duration `json:"statusPeriod"`
	FailureThreshold metav1.Duration `json:"failureThreshold"`
	SuccessThreshold metav1.Duration `json:"successThreshold"`
	// Training is set if the hub has that feature.
	Training bool `json:"training,omitempty"`
}

// Validate returns an error if an agent cannot work with this configuration.
func (c AgentConfig) Validate() error {
	switch {
	case c.HubID == "" || c.StatusPeriod.Duration <= 0:
		return errors.New("the hub's configuration for the agent is incomplete")
	case c.Version < Version:
		return fmt.Errorf("%w (the hub has protocol version %d, and the agent needs %d)", ErrHubTooOld, c.Version, Version)
	}
	return nil
}

// Batch updates the status of many Works in one request. A request costs more than a report, so a hub that falls
// behind catches up as batches grow.
type Batch[Reports any] struct {
	// Reports is a list of Report. An agent has them encoded already, and the hub decodes them into a bounded array.
	Reports Reports `json:"reports"`
	// Reporter names the watch that is not to be sent these updates.
	Reporter workstore.Reporter `json:"reporter,omitempty"`
}

// Report is the status of one version of a Work. The hub drops it if more than the status has changed since, because
// the watch then brings the agent a newer version to report on.
type Report struct {
	Name            string                  `json:"name"`
	ResourceVersion string                  `json:"resourceVersion"`
	Status          workv1alpha1.WorkStatus `json:"status"`
}

// BatchResult is the hub's answer to a Batch.
type BatchResult struct {
	// Rejected says, by the Work's name, why a report is not valid.
	Rejected map[string]string `json:"refused,omitempty"`
	// Gap is how long the agent should wait before the next batch, unless that is full.
	Gap metav1.Duration `json:"gap,omitzero"`
}

// Delay returns how long an agent lets reports gather after a batch that was not full: as long as the hub asks, or a
// multiple of the time that the batch took.
func (r BatchResult) Delay(took time.Duration) time.Duration {
	return min(max(100*time.Millisecond, 4*took, r.Gap.Duration), 5*time.Second)
}

// Warning becomes an Event on the Cluster.
type Warning struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// UnnamedResult says whether the hub has a record of a copy that has no Work, and will therefore handle it.
type UnnamedResult struct {
	Known bool `json:"known"`
}

// DefaultedResult says whether a field of a manifest is only the hub's default, and was not written by the user.
type DefaultedResult struct {
	Defaulted bool `json:"defaulted"`
}

// Truncate cuts a message to the length that either side passes on.
func Truncate(message string) string {
	const limit = 1024
	return strings.ToValidUTF8(message[:min(len(message), limit)], "")
}

// Permissions returns all that a cluster's agent needs on the hub: cluster-wide, in its execution namespace, and in
// karmada-cluster. It may create no object, since the hub makes its Lease.
func Permissions(cluster string) (clusterWide, works, lease []rbacv1.PolicyRule) {
	rule := func(group string, names []string, resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: names, Verbs: verbs}
	}
	own, clusterGroup, workGroup := []string{cluster}, clusterv1alpha1.GroupVersion.Group, workv1alpha1.GroupVersion.Group
	clusterWide = []rbacv1.PolicyRule{
		rule(clusterGroup, own, "clusters", "get"),
		rule(clusterGroup, own, "clusters/status", "patch"),
		rule(clusterGroup, own, "clusters/"+SubresourceAgent, "get"),
		rule(clusterGroup, own, "clusters/"+SubresourceHeartbeat, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceInventory, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceWarning, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceUnnamed, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceReports, "update"),
	}
	works = []rbacv1.PolicyRule{
		rule(workGroup, nil, "works", "get", "list", "watch"),
		rule(workGroup, nil, "works/status", "get"),
		rule(workGroup, nil, "works/"+SubresourceRules, "get"),
		rule(workGroup, nil, "works/"+SubresourceDefaulted, "get"),
	}
	return clusterWide, works, []rbacv1.PolicyRule{rule(coordinationv1.GroupName, own, "leases", "get", "patch")}
}
