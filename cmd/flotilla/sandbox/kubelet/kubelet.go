package kubelet

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const (
	workers   = 4
	byAddress = "address"
)

// Kubelet looks after every scheduled pod of a cluster.
type Kubelet struct {
	client    kubernetes.Interface
	pods      cache.SharedIndexInformer
	queue     workqueue.TypedRateLimitingInterface[cache.ObjectName]
	addresses *addressPool
}

// New returns a Kubelet that gives pods addresses from podNetwork.
func New(client kubernetes.Interface, podNetwork netip.Prefix) *Kubelet {
	indexers := cache.Indexers{byAddress: func(obj any) ([]string, error) {
		return []string{obj.(*corev1.Pod).Status.PodIP}, nil
	}}
	scheduled := func(o *metav1.ListOptions) { o.FieldSelector = "spec.nodeName!=" }
	return &Kubelet{
		client:    client,
		pods:      coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0, indexers, scheduled),
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]()),
		addresses: newAddressPool(podNetwork),
	}
}

// Run blocks until ctx ends.
func (k *Kubelet) Run(ctx context.Context) error {
	enqueue := func(obj any) { k.queue.Add(cache.MetaObjectToName(obj.(*corev1.Pod))) }
	handler := cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }}
	if _, err := k.pods.AddEventHandler(handler); err != nil {
		return err
	}
	var group sync.WaitGroup
	group.Go(func() { k.pods.RunWithContext(ctx) })
	if cache.WaitForCacheSync(ctx.Done(), k.pods.HasSynced) {
		for range workers {
			group.Go(func() { k.work(ctx) })
		}
	}
	<-ctx.Done()
	k.queue.ShutDown()
	group.Wait()
	return nil
}

func (k *Kubelet) work(ctx context.Context) {
	for {
		name, stopped := k.queue.Get()
		if stopped {
			return
		}
		// After a conflict, the newer pod is on its way through the informer.
		if err := k.sync(ctx, name); err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || ctx.Err() != nil {
			k.queue.Forget(name)
		} else {
			klog.FromContext(ctx).Error(err, "Cannot report on a pod", "pod", name)
			k.queue.AddRateLimited(name)
		}
		k.queue.Done(name)
	}
}

func (k *Kubelet) sync(ctx context.Context, name cache.ObjectName) error {
	pod, err := corelisters.NewPodLister(k.pods.GetIndexer()).Pods(name.Namespace).Get(name.Name)
	if err != nil {
		return err
	}
	if pod.DeletionTimestamp == nil {
		return k.report(ctx, pod)
	}
	// A Job holds its pods with a finalizer until they have ended.
	if len(pod.Finalizers) > 0 {
		if err := k.report(ctx, pod); err != nil {
			return err
		}
	}
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
}

func (k *Kubelet) report(ctx context.Context, pod *corev1.Pod) error {
	status, changesAt := advance(pod, time.Now())
	if !changesAt.IsZero() {
		k.queue.AddAfter(cache.MetaObjectToName(pod), time.Until(changesAt))
	}
	if equality.Semantic.DeepEqual(status, pod.Status) {
		return nil
	}
	if status.PodIP == "" {
		address, err := k.addresses.take(k.addressInUse)
		if err != nil {
			return err
		}
		status.PodIP, status.PodIPs = address, []corev1.PodIP{{IP: address}}
		status.HostIP, status.HostIPs = hostIP, []corev1.HostIP{{IP: hostIP}}
	}
	updated := *pod
	updated.Status = status
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &updated, metav1.UpdateOptions{})
	return err
}

func (k *Kubelet) addressInUse(address string) bool {
	// The only error is an unknown index.
	keys, _ := k.pods.GetIndexer().IndexKeys(byAddress, address)
	return len(keys) > 0
}

// addressPool hands out addresses in turn, so that one is not given again
// before the pod that got it has reached the cache.
type addressPool struct {
	mutex   sync.Mutex
	network netip.Prefix
	last    netip.Addr
}

func newAddressPool(network netip.Prefix) *addressPool {
	return &addressPool{network: network, last: network.Addr()}
}

func (p *addressPool) take(inUse func(string) bool) (string, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for range 1 << (p.network.Addr().BitLen() - p.network.Bits()) {
		if p.last = p.last.Next(); !p.network.Contains(p.last) {
			p.last = p.network.Addr().Next()
		}
		if address := p.last.String(); !inUse(address) {
			return address, nil
		}
	}
	return "", fmt.Errorf("every address of %s is in use", p.network)
}
