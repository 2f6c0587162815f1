package harness

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
)

// Etcd is a cluster of real etcd processes that demands client certificates.
type Etcd struct {
	Members []*Process
	// URLs are the members' addresses for clients.
	URLs []string

	ca, clientPair string
}

// StartEtcd starts a cluster that lasts until the running spec, ordered container or suite ends.
func StartEtcd(programs Programs, members int) *Etcd {
	ginkgo.GinkgoHelper()
	goTool(filepath.Join(programs.bin, "..", ".."), "build", "-o", programs.bin+"/", "-ldflags=-s -w", "./test/etcd")
	dir := TempDir()
	e := &Etcd{ca: filepath.Join(dir, "ca.crt"), clientPair: filepath.Join(dir, "client.pem")}
	serverPair := filepath.Join(dir, "server.pem")
	authority, err := pki.EnsureAuthority(e.ca, filepath.Join(dir, "ca.key"), "etcd", time.Now())
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	gomega.Expect(authority.Ensure(serverPair, pki.Identity{Name: "etcd", Hosts: []string{"127.0.0.1"}}, time.Now())).Error().NotTo(gomega.HaveOccurred())
	gomega.Expect(authority.Ensure(e.clientPair, pki.Identity{Name: "client"}, time.Now())).Error().NotTo(gomega.HaveOccurred())

	ports := freePorts(2 * members)
	var peers, cluster []string
	for i := range members {
		e.URLs, peers = append(e.URLs, "https://127.0.0.1:"+ports[2*i]), append(peers, "https://127.0.0.1:"+ports[2*i+1])
		cluster = append(cluster, fmt.Sprintf("etcd%d=%s", i, peers[i]))
	}
	for i := range members {
		name := fmt.Sprintf("etcd%d", i)
		e.Members = append(e.Members, programs.Program("etcd").Process(
			"--name", name, "--data-dir", filepath.Join(dir, name), "--log-level=warn", "--enable-grpc-gateway=false",
			"--listen-client-urls", e.URLs[i], "--advertise-client-urls", e.URLs[i],
			"--listen-peer-urls", peers[i], "--initial-advertise-peer-urls", peers[i], "--initial-cluster", strings.Join(cluster, ","),
			"--client-cert-auth", "--trusted-ca-file", e.ca, "--cert-file", serverPair, "--key-file", serverPair,
			"--peer-client-cert-auth", "--peer-trusted-ca-file", e.ca, "--peer-cert-file", serverPair, "--peer-key-file", serverPair,
			"--peer-client-cert-file", e.clientPair, "--peer-client-key-file", e.clientPair,
		))
	}
	return e
}

// HubFlags make `flotilla serve` use the cluster.
func (e *Etcd) HubFlags() []string {
	return []string{"--etcd-servers", strings.Join(e.URLs, ","), "--etcd-cafile", e.ca, "--etcd-certfile", e.clientPair, "--etcd-keyfile", e.clientPair}
}

// Client returns a client that lasts until the running spec ends.
func (e *Etcd) Client() *clientv3.Client {
	ginkgo.GinkgoHelper()
	config, err := transport.TLSInfo{TrustedCAFile: e.ca, CertFile: e.clientPair, KeyFile: e.clientPair}.ClientConfig()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	client, err := clientv3.New(clientv3.Config{Endpoints: e.URLs, TLS: config, Logger: zap.NewNop()})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(client.Close)
	return client
}

// freePorts returns ports that differ from each other.
func freePorts(count int) []string {
	ginkgo.GinkgoHelper()
	ports := make([]string, count)
	for i := range ports {
		port, release := TakePort()
		defer release()
		ports[i] = port
	}
	return ports
}
