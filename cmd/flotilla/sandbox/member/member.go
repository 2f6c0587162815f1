package member

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"
	"k8s.io/kubernetes/pkg/scheduler"

	"github.com/flotilla-federation/flotilla/cmd/flotilla/sandbox/kubelet"
	"github.com/flotilla-federation/flotilla/pkg/controlplane"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
)

// MaxNumber keeps the members' address ranges apart from the hub's and from each other.
const MaxNumber = 64

// Name returns the name of the member with this number, counting from 1.
func Name(number int) string {
	return fmt.Sprintf("member%d", number)
}

// Run serves the member with this number until ctx ends.
func Run(ctx context.Context, o controlplane.Options, number, nodes int) error {
	if number < 1 || number > MaxNumber {
		return fmt.Errorf("a member's number must be from 1 to %d, not %d", MaxNumber, number)
	}
	m := &member{name: Name(number), nodes: nodes, podNetwork: network(128 + number)}
	return controlplane.Run(ctx, o, controlplane.Spec{
		Name: m.name,
		API: apiserver.Profile{
			ServiceRange: network(number).String(),
			Unrouted:     []netip.Prefix{network(number), m.podNetwork},
			// Only the node lifecycle controller would remove this plugin's taint.
			DisabledAdmission: []string{"TaintNodesByCondition"},
		},
		// Simulated nodes send no heartbeats and attach no volumes.
		Controllers: []string{"*", "-" + names.NodeLifecycleController, "-" + names.PersistentVolumeAttachDetachController},
		NewProgram: func(loopback *rest.Config) (controlplane.Program, error) {
			return controlplane.Program{Run: func(ctx context.Context) error { return m.run(ctx, loopback) }, Ready: m.ready}, nil
		},
	})
}

// network returns 10.n.0.0/16.
func network(n int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(n), 0, 0}), 16)
}

type member struct {
	name       string
	nodes      int
	podNetwork netip.Prefix
	takesPods  atomic.Bool
}

func (m *member) run(ctx context.Context, loopback *rest.Config) error {
	config := rest.CopyConfig(loopback)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	nodes := kubelet.New(client, m.podNetwork)
	if err := nodes.RegisterNodes(ctx, m.name, m.nodes); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return nodes.Run(ctx) })
	group.Go(func() error { return runScheduler(ctx, client, config) })
	group.Go(func() error {
		// Admission rejects pods until a controller has made their service account.
		return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			_, err := client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
			m.takesPods.Store(err == nil)
			return err == nil, nil
		})
	})
	return group.Wait()
}

func (m *member) ready() error {
	if !m.takesPods.Load() {
		return errors.New("cannot run pods yet")
	}
	return nil
}

// runScheduler runs Kubernetes' scheduler, with its default profile, until ctx ends.
func runScheduler(ctx context.Context, client kubernetes.Interface, config *rest.Config) error {
	dynamicClient, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	informers := scheduler.NewInformerFactory(client, 0, nil)
	dynamicInformers := dynamicinformer.NewDynamicSharedInformerFactory(dynamicClient, 0)
	broadcaster := events.NewEventBroadcasterAdapterWithContext(ctx, client)
	defer broadcaster.Shutdown()

	s, err := scheduler.New(ctx, client, informers, dynamicInformers, broadcaster.NewRecorder, scheduler.WithKubeConfig(config))
	if err != nil {
		return fmt.Errorf("cannot start the scheduler: %w", err)
	}
	broadcaster.StartRecordingToSink(ctx.Done())
	informers.Start(ctx.Done())
	dynamicInformers.Start(ctx.Done())
	informers.WaitForCacheSync(ctx.Done())
	dynamicInformers.WaitForCacheSync(ctx.Done())
	if err := s.WaitForHandlersSync(ctx); err != nil {
		return err
	}
	s.Run(ctx)
	return nil
}
