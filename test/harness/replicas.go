package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
)

// LeaseFlags hand over sooner than the defaults, and still let a leader on a busy machine keep its lease.
var LeaseFlags = []string{"--leader-elect-lease-duration=9s", "--leader-elect-renew-deadline=8s", "--leader-elect-retry-period=300ms"}

// Instance is an API server in a process of its own, which keeps its data folder and port when it starts again.
type Instance struct {
	*Process
	*Server
	DataDir string
}

// Restart starts the server unless it is running, and waits until it is ready.
func (i *Instance) Restart(ctx context.Context) {
	ginkgo.GinkgoHelper()
	i.Start()
	i.AwaitReady(ctx)
}

// Replicas are hubs on one etcd.
type Replicas struct {
	All []*Instance
	// Keys is their --pki-dir.
	Keys pki.Keys
}

// StartReplicas starts hubs at the same moment, with the sandbox's timings and these flags, and waits until all are
// ready. They last until the running spec, ordered container or suite ends.
func StartReplicas(ctx context.Context, programs Programs, etcd *Etcd, count int, flags ...string) *Replicas {
	ginkgo.GinkgoHelper()
	return StartWiredReplicas(ctx, programs, count, func(string) []string { return append(etcd.HubFlags(), flags...) })
}

// StartWiredReplicas is StartReplicas with flags of its own for each hub, which must name an etcd. wire is given the
// address that the hub will listen on.
func StartWiredReplicas(ctx context.Context, programs Programs, count int, wire func(address string) []string) *Replicas {
	ginkgo.GinkgoHelper()
	flotilla, dir := programs.Program("flotilla"), TempDir()
	r := &Replicas{Keys: pki.Keys(filepath.Join(dir, "keys"))}
	flotilla.Run("create-pki", string(r.Keys))
	// The specs have a certificate of their own, which outlasts a short --certificate-lifetime.
	authority, err := r.Keys.Load(time.Now())
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	admin, err := authority.Ensure(filepath.Join(dir, "admin.pem"), pki.Identity{Name: "spec", Groups: []string{user.SystemPrivilegedGroup}}, time.Now())
	gomega.Expect(err).NotTo(gomega.HaveOccurred())

	for i, port := range freePorts(count) {
		data := filepath.Join(dir, fmt.Sprintf("hub%d", i))
		kubeconfig := WriteKubeconfig(HubContext,
			clientcmdapi.Cluster{Server: "https://127.0.0.1:" + port, CertificateAuthorityData: authority.CertPEM},
			clientcmdapi.AuthInfo{ClientCertificateData: admin.CertPEM, ClientKeyData: admin.KeyPEM})
		args := slices.Concat([]string{"serve", "--data-dir", data, "--secure-port", port, "--pki-dir", string(r.Keys)}, hubFlags, LeaseFlags, wire("127.0.0.1:"+port))
		r.All = append(r.All, &Instance{Process: flotilla.Process(args...), Server: Connect(kubeconfig, HubContext), DataDir: data})
	}
	for _, replica := range r.All {
		replica.AwaitReady(ctx)
	}
	return r
}

// Leader returns the replica that holds the lease, as the server that is asked has it, or nil.
func (r *Replicas) Leader(ctx context.Context, asked *Server) (*Instance, error) {
	var lease coordinationv1.Lease
	if err := asked.Get(ctx, client.ObjectKey{Namespace: leader.LeaseNamespace, Name: leader.LeaseName}, &lease); err != nil {
		return nil, err
	}
	address, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	for _, replica := range r.All {
		if replica.Config.Host == "https://"+address {
			return replica, nil
		}
	}
	return nil, nil
}

// StartLoneMember starts a sandbox's member that belongs to no hub, and does not wait until it is ready. It lasts
// until the running spec, ordered container or suite ends.
func StartLoneMember(programs Programs, number int, flags ...string) *Instance {
	ginkgo.GinkgoHelper()
	return startInstance(programs, fmt.Sprintf("member%d", number), append([]string{"sandbox-member", "--number", strconv.Itoa(number)}, flags...))
}

// StartLoneHub is StartLoneMember for a hub that has keys of its own.
func StartLoneHub(programs Programs, flags ...string) *Instance {
	ginkgo.GinkgoHelper()
	return startInstance(programs, HubContext, append([]string{"serve"}, flags...))
}

func startInstance(programs Programs, name string, args []string) *Instance {
	ginkgo.GinkgoHelper()
	data := TempDir()
	process := programs.Program("flotilla").Process(append(args, "--data-dir", data, "--secure-port", FreePort())...)
	kubeconfig := filepath.Join(data, "admin.kubeconfig")
	gomega.Eventually(kubeconfig, Patience).Should(gomega.BeARegularFile(), process.Log)
	return &Instance{Process: process, Server: Connect(kubeconfig, name), DataDir: data}
}
