package faults

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// The first two members are pushed to. Only the second is ever unjoined.
const pushMember, leavingMember, pullMember = "member1", "member2", "member3"

var (
	clusterNames   = []string{pushMember, leavingMember, pullMember}
	stayingMembers = []string{pushMember, pullMember}
)

// A leader that a busy machine starves of this lease exits and is started again, which is one more fault.
var shortLease = []string{"--leader-elect-lease-duration=6s", "--leader-elect-renew-deadline=5s", "--leader-elect-retry-period=250ms"}

// node is one process of the fleet.
type node struct {
	*harness.Process
	name string
	// api is the spec's own way to a hub or a member, which no cut affects.
	api *harness.Server
	// links are the sets of relays that one fault may cut. front is the one by which others reach a hub or a member.
	links [][]*relay
	front *relay
	// killed is set while it is meant to be down. earlier is what its former processes logged.
	killed  bool
	earlier strings.Builder
}

// fleet is three etcd members, two hubs, two push members, and a pull member with two replicas of its agent.
type fleet struct {
	etcds, hubs, members, agents []*node
	journal                      *journal
}

func startFleet(agent harness.Command) *fleet {
	GinkgoHelper()
	etcd := harness.StartEtcd(programs, 3)
	f := &fleet{members: startMembers()}
	for i, process := range etcd.Members {
		f.etcds = append(f.etcds, &node{Process: process, name: fmt.Sprintf("etcd%d", i+1), links: [][]*relay{nil}})
	}
	replicas := harness.StartWiredReplicas(ctx, programs, 2, func(address string) []string {
		hub := &node{name: fmt.Sprintf("hub%d", len(f.hubs)+1), front: startRelay(address)}
		relayed := *etcd
		relayed.URLs = nil
		var toEtcd []*relay
		for i, url := range etcd.URLs {
			link := startRelay(url)
			toEtcd, relayed.URLs = append(toEtcd, link), append(relayed.URLs, link.url())
			f.etcds[i].links[0] = append(f.etcds[i].links[0], link)
		}
		hub.links = [][]*relay{toEtcd, {hub.front}}
		f.hubs = append(f.hubs, hub)
		return slices.Concat(relayed.HubFlags(), shortLease, []string{"--advertise-address", hub.front.address()})
	})
	for i, replica := range replicas.All {
		f.hubs[i].Process, f.hubs[i].api = replica.Process, direct(replica.Server)
	}
	f.journal = startJournal(etcd.Client())
	Eventually(f.journal.leader).ShouldNot(BeEmpty())

	// The first agent begins on the follower, so that its Works are forwarded.
	leader, follower := f.roles()
	balancer := startRelay(follower.api.Config.Host, leader.api.Config.Host)
	first, start := joinMembers(follower.api, balancer.address(), f.members, agent)
	for i, process := range []*harness.Process{first, start()} {
		f.agents = append(f.agents, &node{Process: process, name: fmt.Sprintf("agent%d", i+1), links: [][]*relay{{balancer}}})
	}
	return f
}

func (f *fleet) nodes() []*node { return slices.Concat(f.etcds, f.hubs, f.members, f.agents) }

// staying returns the members that are never unjoined.
func (f *fleet) staying() []*node { return []*node{f.members[0], f.members[2]} }

// roles returns first the hub that held the lease last.
func (f *fleet) roles() (leader, follower *node) {
	if f.journal.leader() == f.hubs[1].front.address() {
		return f.hubs[1], f.hubs[0]
	}
	return f.hubs[0], f.hubs[1]
}

// startMembers does not wait until they are ready.
func startMembers() (members []*node) {
	GinkgoHelper()
	for i, name := range clusterNames {
		member := harness.StartLoneMember(programs, i+1)
		front := startRelay(member.Config.Host)
		members = append(members, &node{Process: member.Process, name: name, api: direct(member.Server), front: front, links: [][]*relay{{front}}})
	}
	return members
}

// joinMembers brings the members under a hub, each by way of its relay. It returns the agent, which dials hubAddress,
// and the way to start another.
func joinMembers(hub *harness.Server, hubAddress string, members []*node, agent harness.Command) (running *harness.Process, start func() *harness.Process) {
	GinkgoHelper()
	karmadactl := programs.Program("karmadactl").Using(hub.Kubeconfig)
	for _, member := range members {
		member.api.AwaitReady(ctx)
		config, err := clientcmd.LoadFromFile(member.api.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		for _, cluster := range config.Clusters {
			cluster.Server = member.front.url()
		}
		kubeconfig := filepath.Join(harness.TempDir(), "kubeconfig")
		Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())
		if member.name != pullMember {
			karmadactl.Run("join", member.name, "--cluster-kubeconfig", kubeconfig, "--cluster-context", member.name)
			continue
		}
		const home = harness.Namespace("agent")
		create(member.api, home.Object(), &corev1.Secret{ObjectMeta: home.Meta("hub"), StringData: invite(hub, hubAddress)})
		start = func() *harness.Process {
			return agent.Using(kubeconfig).Process("--cluster-name", member.name, "--hub-secret=agent/hub")
		}
		running = start()
	}
	Eventually(func() error { return schedulable(hub) }, harness.Patience).Should(Succeed())
	return running, start
}

// invite returns what an agent needs to enrol. karmadactl would print the token into the spec's output.
func invite(hub *harness.Server, address string) map[string]string {
	GinkgoHelper()
	token, err := bootstrap.NewToken()
	Expect(err).NotTo(HaveOccurred())
	secret, err := token.Secret()
	Expect(err).NotTo(HaveOccurred())
	create(hub, secret)
	authorities, err := certutil.ParseCertsPEM(hub.Config.CAData)
	Expect(err).NotTo(HaveOccurred())
	return map[string]string{"hub": address, "token": token.Value, "ca-cert-hash": bootstrap.Hash(authorities[0])}
}

// schedulable fails unless every member is a Cluster that has reported and has no taint.
func schedulable(hub *harness.Server) error {
	for _, name := range clusterNames {
		var cluster clusterv1alpha1.Cluster
		if err := hub.Get(ctx, client.ObjectKey{Name: name}, &cluster); err != nil {
			return err
		}
		if len(cluster.Status.APIEnablements) == 0 || len(cluster.Spec.Taints) > 0 {
			return fmt.Errorf("%s has the taints %v and the conditions %v", name, cluster.Spec.Taints, cluster.Status.Conditions)
		}
	}
	return nil
}

func create(server *harness.Server, objs ...client.Object) {
	GinkgoHelper()
	for _, obj := range objs {
		Eventually(func() error { return client.IgnoreAlreadyExists(server.Create(ctx, obj)) }).Should(Succeed())
	}
}

// direct returns the server with a client that sends each request once, so that one call is at most one write.
func direct(server *harness.Server) *harness.Server {
	GinkgoHelper()
	once := *server
	once.Config = rest.CopyConfig(server.Config)
	once.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return noRetries{next} })
	var err error
	once.WithWatch, err = client.NewWithWatch(once.Config, client.Options{Scheme: harness.Scheme, Mapper: mapper()})
	Expect(err).NotTo(HaveOccurred())
	return &once
}

type noRetries struct{ next http.RoundTripper }

func (t noRetries) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Header.Del("Retry-After")
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (t noRetries) WrappedRoundTripper() http.RoundTripper { return t.next }
