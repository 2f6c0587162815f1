package registration

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
)

// An agent's watch waits up to longestWait for a hub that is starting. Watches do not count as requests in flight.
const (
	longestWait = 15 * time.Second
	startPoll   = 250 * time.Millisecond
)

var (
	clusterResource = clusterv1alpha1.GroupVersion.WithResource("clusters")
	errStarting     = apierrors.NewServiceUnavailable("the hub is still starting")
)

// Wrap lets an agent's certificate through only while its Cluster has the registration that it names, and ends
// its open watches after that. RBAC knows only the user, who is the same for the next member of that name.
func (f *AgentFilter) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cluster, registration, isAgent := agentOf(r)
		if !isAgent {
			next.ServeHTTP(w, r)
			return
		}
		valid, err := f.registrations.admit(cluster, registration)
		if info, known := request.RequestInfoFrom(r.Context()); known && info.Verb == "watch" && errors.Is(err, errStarting) {
			// Each rejection would double the agent's back-off, and keep edits from its member once the hub is ready.
			_ = wait.PollUntilContextTimeout(r.Context(), startPoll, longestWait, false, func(context.Context) (bool, error) {
				valid, err = f.registrations.admit(cluster, registration)
				return !errors.Is(err, errStarting), nil
			})
		}
		if err != nil {
			responsewriters.ErrorNegotiated(err, scheme.Codecs, schema.GroupVersion{Version: "v1"}, w, r)
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(valid, cancel)()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// agentOf ignores a request that only impersonates an agent: RBAC has allowed that to somebody else.
func agentOf(r *http.Request) (cluster, registration string, isAgent bool) {
	user, known := request.UserFrom(r.Context())
	if !known || r.TLS == nil || len(r.TLS.PeerCertificates) == 0 {
		return "", "", false
	}
	subject := r.TLS.PeerCertificates[0].Subject
	cluster, isAgent = bootstrap.ClusterOf(user.GetName())
	return cluster, bootstrap.RegistrationIn(subject), isAgent && subject.CommonName == user.GetName()
}

// registrations caches the registration of every Cluster.
type registrations struct {
	mu     sync.RWMutex
	synced cache.InformerSynced
	byName map[string]entry
}

type entry struct {
	registration string
	valid        context.Context
	end          context.CancelFunc
}

// Start watches the Clusters until ctx ends. It does not block.
func (f *AgentFilter) Start(ctx context.Context, config *rest.Config) error {
	r := &f.registrations
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	informer := metadatainformer.NewFilteredMetadataInformer(client, clusterResource, metav1.NamespaceAll, 0, nil, nil).Informer()
	handler, err := informer.AddEventHandler(assumecache.Handler(r.update))
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.synced, r.byName = handler.HasSynced, map[string]entry{}
	r.mu.Unlock()
	go informer.RunWithContext(ctx)
	return nil
}

func (r *registrations) started() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.synced != nil
}

func (r *registrations) update(cluster metav1.Object, deleted bool) {
	name, registration := cluster.GetName(), cluster.GetAnnotations()[bootstrap.RegistrationAnnotation]
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, ok := r.byName[name]; ok {
		if known.registration == registration && !deleted {
			return
		}
		known.end()
		delete(r.byName, name)
	}
	if !deleted {
		valid, end := context.WithCancel(context.Background())
		r.byName[name] = entry{registration: registration, valid: valid, end: end}
	}
}

// admit returns a context that ends with the registration.
func (r *registrations) admit(cluster, registration string) (context.Context, error) {
	r.mu.RLock()
	synced := r.synced
	r.mu.RUnlock()
	// This comes first, so that a Cluster which arrives meanwhile is not taken for one that has ended.
	complete := synced != nil && synced()
	r.mu.RLock()
	known, ok := r.byName[cluster]
	r.mu.RUnlock()
	switch {
	case ok && known.registration == registration:
		return known.valid, nil
	case !complete:
		return nil, errStarting
	}
	return nil, apierrors.NewForbidden(clusterResource.GroupResource(), cluster,
		fmt.Errorf("the certificate belongs to a registration of %q that has ended", cluster))
}
