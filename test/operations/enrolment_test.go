package operations

import (
	"crypto/x509"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Two replicas of an agent that has only a token", func() {
	It("enrol once, and work past the end of their first certificate", func() {
		const ns = harness.Namespace("renewed")
		member := harness.StartLoneMember(programs, 1)
		hub := harness.StartReplicas(ctx, programs, harness.StartEtcd(programs, 1), 1, "--certificate-lifetime=20s").All[0]
		member.AwaitReady(ctx)

		secret := programs.AgentSecret(hub.Server)
		token := secret.StringData["token"]
		maps.Copy(secret.StringData, map[string]string{"token": token + "\n", "region": "north", "zones": "a, b"})
		member.MustCreate(harness.AgentNamespace.Object(), secret)
		start := func() (*harness.Process, string) {
			address := "127.0.0.1:" + harness.FreePort()
			return programs.Program("flotilla-agent").Using(member.Kubeconfig).
				Process("--cluster-name=east", "--hub-secret=agent/hub", "--health-address="+address), address
		}
		one, oneAddress := start()
		other, otherAddress := start()

		certificate := func() (*x509.Certificate, error) {
			if err := member.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
				return nil, err
			}
			credentials, err := bootstrap.CredentialsIn(secret.Data)
			if credentials == nil {
				return nil, fmt.Errorf("the Secret has no kubeconfig (%w)", err)
			}
			return credentials.Pair.Leaf, nil
		}
		var first *x509.Certificate
		Eventually(func() (err error) { first, err = certificate(); return err }).Should(Succeed())
		var cluster clusterv1alpha1.Cluster
		Expect(hub.Get(ctx, client.ObjectKey{Name: "east"}, &cluster)).To(Succeed())
		Expect(cluster.Spec).To(And(HaveField("SyncMode", clusterv1alpha1.Pull), HaveField("Region", "north"), HaveField("Zones", ConsistOf("a", "b"))))

		config := ns.ConfigMap("config", "1")
		hub.MustCreate(ns.Object(), harness.PolicyFor(config).Object(), config)
		onMember := func() (map[string]string, error) {
			var found corev1.ConfigMap
			err := member.Get(ctx, client.ObjectKeyFromObject(config), &found)
			return found.Data, err
		}
		Eventually(onMember).Should(Equal(config.Data))

		time.Sleep(time.Until(first.NotAfter.Add(time.Second)))
		Expect(certificate()).To(And(HaveField("NotAfter", BeTemporally(">", first.NotAfter)),
			HaveField("Subject.String()", first.Subject.String()), HaveField("RawSubjectPublicKeyInfo", Not(Equal(first.RawSubjectPublicKeyInfo)))))
		for _, address := range []string{oneAddress, otherAddress} {
			metrics, err := harness.Fetch(ctx, &rest.Config{Host: "http://" + address}, "/metrics")
			Expect(err).NotTo(HaveOccurred())
			_, sample, _ := strings.Cut(metrics.Body, `flotilla_agent_certificate_expiration_timestamp_seconds{cluster="east"} `)
			value, _, _ := strings.Cut(sample, "\n")
			Expect(strconv.ParseFloat(value, 64)).To(BeNumerically(">", first.NotAfter.Unix()))
		}
		deliver := func(value string) {
			GinkgoHelper()
			before := config.DeepCopy()
			config.Data = map[string]string{"value": value}
			Expect(hub.Patch(ctx, config, client.MergeFrom(before))).To(Succeed())
			Eventually(onMember).Should(Equal(config.Data))
		}
		deliver("2")

		By("starting again from the stored certificate")
		Expect(one.Log() + other.Log()).NotTo(ContainSubstring(token))
		Expect([]int{one.Stop(), other.Stop()}).To(HaveEach(0))
		one.Start()
		deliver("3")
	})
})
