package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// joinSpareThrough joins member4 by way of a relay, which shows the writes of the spec's ConfigMaps to intercept first.
func joinSpareThrough(intercept func(http.ResponseWriter, *http.Request) (answered bool)) {
	GinkgoHelper()
	configMaps := string(ns) + "/configmaps/"
	joinSpareBehind(func(w http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, configMaps) && intercept(w, r)
	})
}

// joinSpareBehind is joinSpareThrough for every request.
func joinSpareBehind(intercept func(http.ResponseWriter, *http.Request) (answered bool)) {
	GinkgoHelper()
	forward := harness.ReverseProxy(m4.Config)
	relay := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	// The hub trusts only the member's own authority.
	serving := filepath.Join(filepath.Dir(m4.Kubeconfig), m4.Name, "pki", "apiserver.pem")
	certificate, err := tls.LoadX509KeyPair(serving, serving)
	Expect(err).NotTo(HaveOccurred())
	relay.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	relay.StartTLS()
	DeferCleanup(func() {
		relay.CloseClientConnections()
		relay.Close()
	})

	path := harness.WriteKubeconfig(m4.Name,
		clientcmdapi.Cluster{Server: relay.URL, CertificateAuthorityData: m4.Config.CAData}, clientcmdapi.AuthInfo{Token: "the relay has its own"})
	joinSpare("--cluster-kubeconfig", path)
}

func overloadSpecs() {
	It("gets four writes at a time, none before its Retry-After, and slows no other", func() {
		const workers, retryAfter = 4, 2
		var busy, hanging atomic.Bool
		var rejected, hung atomic.Int32
		joinSpareThrough(func(w http.ResponseWriter, r *http.Request) bool {
			if hanging.Load() {
				hung.Add(1)
				for hanging.Load() && r.Context().Err() == nil {
					time.Sleep(10 * time.Millisecond)
				}
				hung.Add(-1)
			}
			if !busy.Load() {
				return false
			}
			rejected.Add(1)
			w.Header().Set("Retry-After", fmt.Sprint(retryAfter))
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		DeferCleanup(func() { busy.Store(false); hanging.Store(false) })
		var configs []*corev1.ConfigMap
		for i := range 20 {
			configs = append(configs, ns.ConfigMap(fmt.Sprint("config-", i), "1"))
		}
		await := func(member *harness.Server, value string) {
			GinkgoHelper()
			for _, config := range configs {
				Eventually(on(member, config)).Should(HaveField("Data", HaveKeyWithValue("value", value)))
			}
		}

		busy.Store(true)
		start := time.Now()
		create(harness.PolicyFor(configs[0]).WholeKind().On(m1.Name, m4.Name).Object())
		for _, config := range configs {
			create(config)
		}
		await(m1, "1")
		Eventually(rejected.Load).Should(BeNumerically(">=", 2))
		Expect(rejected.Load()).To(BeNumerically("<=", workers*(1+time.Since(start).Seconds()/retryAfter)))
		busy.Store(false)
		await(m4, "1")

		hanging.Store(true)
		for _, config := range configs {
			edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		}
		await(m1, "2")
		Eventually(hung.Load).Should(BeEquivalentTo(workers))
		Consistently(hung.Load, "300ms").Should(BeNumerically("<=", workers))
		hanging.Store(false)
		await(m4, "2")
	})
}
