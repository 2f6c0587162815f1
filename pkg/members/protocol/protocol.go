package pull

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// The subresources through which an agent gets and gives what is not a Work.
const (
	// GET clusters/NAME/agent returns a briefing.
	briefingPath = "agent"
	// PUT clusters/NAME/heartbeat returns one too, and counts as a renewal of the Lease.
	heartbeatPath = "heartbeat"
	// PUT clusters/NAME/inventory takes a capacity inventory, compressed with gzip.
	inventoryPath = "inventory"
	// PUT clusters/NAME/warning takes a warning.
	warningPath = "warning"
	// PUT clusters/NAME/unnamed takes a leftover.Copy, and returns a recollection.
	unnamedPath = "unnamed"
	// PUT clusters/NAME/reports takes a batch, and returns a receipt.
	reportsPath = "reports"
	// GET works/NAME/rules returns the customkind.Description of the manifest's kind.
	rulesPath = "rules"
	// GET works/NAME/defaulted?path=spec&path=field returns a verdict.
	defaultedPath = "defaulted"
)

// briefing is what an agent asks for at each beat.
type briefing struct {
	settings
	// Inventory is the digest of the inventory that the hub holds, if it holds one.
	Inventory string `json:"inventory,omitempty"`
	// ClusterVersion is the Cluster's resource version, so that the agent reads it only when it has changed.
	ClusterVersion string `json:"clusterVersion"`
	// LeasePeriod is how often the Lease is to be renewed. If that is not at every beat, the others are heartbeats.
	LeasePeriod metav1.Duration `json:"leasePeriod"`
}

// settings are those parts of a briefing that make an agent start afresh when they change.
type settings struct {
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

// The limits of a batch.
const (
	maxReports    = 500
	maxBatchBytes = 3 << 20
)

// batch does what a write of works/status does for each of its reports. A request costs more than a report, so a
// hub that falls behind catches up as batches grow.
type batch = batchOf[[]json.RawMessage]

type batchOf[Reports any] struct {
	// Reports are each a report.
	Reports Reports `json:"reports"`
	// Reporter keeps these from the watch that names it.
	Reporter workstore.Reporter `json:"reporter,omitempty"`
}

// report is the status of one version of a Work. It is dropped if more than the status has changed since: the watch brings that.
type report struct {
	Name            string                  `json:"name"`
	ResourceVersion string                  `json:"resourceVersion"`
	Status          workv1alpha1.WorkStatus `json:"status"`
}

type receipt struct {
	// Refused says, by the Work's name, why a report is not valid.
	Refused map[string]string `json:"refused,omitempty"`
	// Gap is how long the next batch should gather, unless it is full.
	Gap metav1.Duration `json:"gap,omitzero"`
}

// warning becomes an Event on the Cluster.
type warning struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// recollection says whether the hub remembers a copy that has no Work, and will see to it.
type recollection struct {
	Known bool `json:"known"`
}

type verdict struct {
	Defaulted bool `json:"defaulted"`
}
