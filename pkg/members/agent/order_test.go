package agent

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var (
	webhookKey    = object.Key{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration", Name: "check"}
	widgetKey     = object.Key{Group: "example.com", Kind: "Widget", Namespace: "shop", Name: "w"}
	deploymentKey = object.Key{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	operatorKey   = object.Key{Group: "apps", Kind: "Deployment", Namespace: "system", Name: "operator"}
	jobKey        = object.Key{Group: "batch", Kind: "Job", Namespace: "shop", Name: "train"}
	serviceKey    = object.Key{Kind: "Service", Namespace: "shop", Name: "web"}
	roleKey       = object.Key{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "operator"}
	definitionKey = object.Key{Group: crdKind.Group, Kind: crdKind.Kind, Name: "widgets.example.com"}
	namespaceKey  = object.Key{Kind: "Namespace", Name: "shop"}

	liveWork        = &workv1alpha1.Work{}
	terminatingWork = &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}
)

func TestTheOrderOfLeaving(t *testing.T) {
	start := time.Unix(1e6, 0)
	for name, test := range map[string]struct {
		key              object.Key
		leaving, staying []object.Key
		// earlier is how long before the key the others began to leave, and waited how long it has waited since.
		earlier, waited time.Duration
		awaits          string
	}{
		"a workload after a webhook":              {key: deploymentKey, leaving: []object.Key{webhookKey}, awaits: "webhooks"},
		"a workload after custom objects":         {key: deploymentKey, leaving: []object.Key{widgetKey}, awaits: "custom objects"},
		"but not those of another namespace":      {key: operatorKey, leaving: []object.Key{widgetKey}},
		"unless a CRD leaves too":                 {key: operatorKey, leaving: []object.Key{widgetKey, definitionKey}, awaits: "custom objects"},
		"or cluster-wide RBAC":                    {key: operatorKey, leaving: []object.Key{widgetKey, roleKey}, awaits: "custom objects"},
		"which gets a moment to follow":           {key: operatorKey, leaving: []object.Key{widgetKey}, staying: []object.Key{roleKey}, awaits: "custom objects"},
		"but only a moment":                       {key: operatorKey, leaving: []object.Key{widgetKey}, staying: []object.Key{roleKey}, waited: gatherMove},
		"a Job at once":                           {key: jobKey, leaving: []object.Key{webhookKey, widgetKey}},
		"a Service after a workload":              {key: serviceKey, leaving: []object.Key{deploymentKey}, awaits: "workloads"},
		"but not one of another namespace":        {key: serviceKey, leaving: []object.Key{operatorKey}},
		"nor one that has long been stuck":        {key: serviceKey, leaving: []object.Key{deploymentKey}, earlier: time.Minute},
		"nor for ever":                            {key: serviceKey, leaving: []object.Key{deploymentKey}, waited: deleteOrderTimeout},
		"a workload gets a moment to follow":      {key: serviceKey, staying: []object.Key{deploymentKey}, awaits: "workloads"},
		"and no more":                             {key: serviceKey, staying: []object.Key{deploymentKey}, waited: gatherMove},
		"a ClusterRole after any workload":        {key: roleKey, leaving: []object.Key{operatorKey}, awaits: "workloads"},
		"a namespace after what is in it":         {key: namespaceKey, leaving: []object.Key{serviceKey}, awaits: "Services"},
		"a webhook before everything":             {key: webhookKey, leaving: []object.Key{widgetKey, deploymentKey, serviceKey}},
		"a workload before what it uses, at once": {key: deploymentKey, leaving: []object.Key{serviceKey, namespaceKey}},
	} {
		o := newOrder(start.Add(-time.Hour))
		for _, key := range append(test.staying, test.leaving...) {
			o.changed(key, liveWork, present, start.Add(-time.Hour))
		}
		for _, key := range test.leaving {
			o.changed(key, terminatingWork, arriving, start.Add(-test.earlier))
		}
		o.changed(test.key, terminatingWork, arriving, start)
		wait, _, _ := o.beforeDeleting(test.key, workv1alpha1.WithdrawalTerms{}, start.Add(test.waited))
		expectWait(t, name, wait, test.awaits)
	}
}

func TestWhatPodsUseWaitsForThoseOfWorkloadsThatWent(t *testing.T) {
	start := time.Unix(1e6, 0)
	o := newOrder(start.Add(-time.Hour))
	o.changed(serviceKey, terminatingWork, arriving, start)
	if _, namespaces, _ := o.beforeDeleting(serviceKey, workv1alpha1.WithdrawalTerms{}, start); len(namespaces) > 0 {
		t.Errorf("looks for pods in %v, although no workload went", namespaces)
	}
	o.changed(deploymentKey, terminatingWork, arriving, start)
	o.synced(deploymentKey, terminatingWork, outcome{}, start)
	if wait, namespaces, _ := o.beforeDeleting(serviceKey, workv1alpha1.WithdrawalTerms{}, start); wait.err != nil || len(namespaces) != 1 {
		t.Errorf("looks for pods in %v, with %v", namespaces, wait.err)
	}
}

func TestTheOrderOfArriving(t *testing.T) {
	start := time.Unix(1e6, 0)
	for name, test := range map[string]struct {
		key, other object.Key
		work       *workv1alpha1.Work
		waited     time.Duration
		awaits     string
	}{
		"a workload after its Service":       {key: deploymentKey, other: serviceKey, work: liveWork, awaits: "Services"},
		"but not for ever":                   {key: deploymentKey, other: serviceKey, work: liveWork, waited: createOrderTimeout},
		"a Service at once":                  {key: serviceKey, other: deploymentKey, work: liveWork},
		"a webhook after any workload":       {key: webhookKey, other: operatorKey, work: liveWork, waited: gatherMove, awaits: "workloads"},
		"nothing in a namespace that leaves": {key: serviceKey, other: namespaceKey, work: terminatingWork, waited: time.Hour, awaits: "earlier namespace"},
	} {
		o := newOrder(start)
		o.changed(test.other, test.work, arriving, start)
		o.changed(test.key, liveWork, arriving, start)
		expectWait(t, name, o.beforeCreating(test.key, start.Add(test.waited)), test.awaits)
		o.synced(test.other, test.work, outcome{}, start)
		expectWait(t, name+", once the other is done", o.beforeCreating(test.key, start.Add(test.waited)), "")
	}
}

func expectWait(t *testing.T, name string, got outcome, awaits string) {
	t.Helper()
	if (got.err != nil) != (awaits != "") || got.err != nil && !strings.Contains(got.err.Error(), awaits) {
		t.Errorf("%s: got %v, want a wait for %q", name, got.err, awaits)
	}
}
