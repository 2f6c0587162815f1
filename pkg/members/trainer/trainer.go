package trainer

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
)

// Name is that of the Lease, the user agent, the field manager and the source of Events.
const Name = "flotilla-training-controller"

// ClusterDomainVariable is the environment variable from which programs take Options.ClusterDomain.
const ClusterDomainVariable = "CUSTOM_CLUSTER_DOMAIN"

// The reasons given to Options.Warn.
const (
	ReasonStoodDown = "TrainingControllerStoodDown"
	ReasonFailed    = "TrainingControllerFailed"
)

const (
	// At this rate the pods and Services of 500 workers take 8 seconds.
	qps, burst = 100, 200
	// repeatAfter is how long the same warning is not given again.
	repeatAfter = 5 * time.Minute
)

// Options configures Run.
type Options struct {
	// ClusterDomain, if set, follows ".svc" in the addresses of replicas.
	ClusterDomain string
	// Warn, if set, is told why the controller does not run some kind of job, as the log is. It must not block.
	Warn func(reason, message string)
}

// trainer is what the controllers of all kinds share.
type trainer struct {
	Options
	core     coreclient.CoreV1Interface
	jobs     dynamic.Interface
	crds     apiextensionsclient.Interface
	recorder record.EventRecorder
	warned   *expiring.Expiring
}

// Run installs the CRDs and runs the cluster's jobs whenever it holds the cluster's Lease, until ctx ends. It fails
// only on a config that is unusable. Any other failure is reported and retried.
func Run(ctx context.Context, config *rest.Config, opts Options) error {
	manifests, err := readDefinitions()
	if err != nil {
		return err
	}
	config = rest.CopyConfig(config)
	config.UserAgent, config.QPS, config.Burst, config.RateLimiter = Name, qps, burst, nil
	lock, err := leader.NewLeaseLock(config, metav1.NamespaceSystem, Name)
	if err != nil {
		return err
	}
	candidate := &trainer{Options: opts, warned: expiring.NewExpiring()}
	logger := klog.FromContext(ctx).WithValues("lease", lock.Describe())
	return leader.RunOnMember(ctx, "The training controller", reportingLock{lock, candidate}, func(ctx context.Context, fence leader.Fence) error {
		logger.Info("The training controller has started")
		defer logger.Info("The training controller has stopped")
		// Each term has clients of its own, which send nothing once it is over.
		t := *candidate
		return t.run(ctx, fence.Config(config), manifests)
	})
}

// run serves every kind until ctx ends.
func (t *trainer) run(ctx context.Context, config *rest.Config, manifests map[string]definition) error {
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	if t.core, err = coreclient.NewForConfigAndClient(config, connection); err != nil {
		return err
	}
	if t.jobs, err = dynamic.NewForConfigAndClient(config, connection); err != nil {
		return err
	}
	if t.crds, err = apiextensionsclient.NewForConfigAndClient(config, connection); err != nil {
		return err
	}

	// By default all Events of a job share one allowance, and those about its pods would crowd out that of its end.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason },
	}))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: t.core.Events(metav1.NamespaceAll)})
	t.recorder = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: Name})

	var kinds sync.WaitGroup
	for _, kind := range training.Kinds {
		kinds.Go(func() { t.serve(ctx, kind, manifests[kind.GroupVersionResource().GroupResource().String()]) })
	}
	kinds.Wait()
	return nil
}

// warn tells the operator why jobs are not being run.
func (t *trainer) warn(ctx context.Context, reason, message string) {
	if _, recently := t.warned.Get(message); recently || ctx.Err() != nil {
		return
	}
	t.warned.Set(message, nil, repeatAfter)
	klog.FromContext(ctx).Error(nil, "The training controller is held up", "reason", reason, "message", message)
	if t.Warn != nil {
		t.Warn(reason, message)
	}
}

func (t *trainer) fail(ctx context.Context, doing string, err error) {
	t.warn(ctx, ReasonFailed, fmt.Sprintf("The training controller cannot %s, and will try again: %v", doing, err))
}

// reportingLock passes on the failures that the elector only logs.
type reportingLock struct {
	resourcelock.Interface
	trainer *trainer
}

func (l reportingLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	held, raw, err := l.Interface.Get(ctx)
	if apierrors.IsNotFound(err) {
		return held, raw, err
	}
	return held, raw, l.report(ctx, err)
}

func (l reportingLock) Create(ctx context.Context, held resourcelock.LeaderElectionRecord) error {
	return l.report(ctx, l.Interface.Create(ctx, held))
}

func (l reportingLock) Update(ctx context.Context, held resourcelock.LeaderElectionRecord) error {
	return l.report(ctx, l.Interface.Update(ctx, held))
}

func (l reportingLock) report(ctx context.Context, err error) error {
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		l.trainer.fail(ctx, "hold the Lease "+l.Describe(), err)
	}
	return err
}
