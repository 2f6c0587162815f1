package gitops

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A chart of a cluster add-on", func() {
	It("acts on members and not on the hub, and leaves nothing behind", func() {
		const kinds = "serviceaccounts,services,deployments,clusterroles,clusterrolebindings,roles,rolebindings,customresourcedefinitions," +
			"apiservices,mutatingwebhookconfigurations,validatingwebhookconfigurations,ingressclasses"
		release, member := string(ns), kubectl.Using(sandbox.Members[0].Kubeconfig)
		parts := func(server *harness.Server) []string {
			return strings.Fields(kubectl.Using(server.Kubeconfig).Try("get", kinds, "--all-namespaces", "--output=name", "--selector=app.kubernetes.io/instance="+release).Stdout)
		}

		helm.Run("install", release, testdata("operator"), here(), "--wait", "--timeout=100s")
		all := parts(hub)
		Expect(all).To(HaveLen(strings.Count(kinds, ",") + 1))
		for _, server := range sandbox.Members {
			Eventually(parts).WithArguments(server).Should(Equal(all))
		}

		By("using the hub as before")
		ingress := []string{"create", "ingress", "web", here(), "--rule=shop.example.com/=web:80", "--dry-run=server", "--output=yaml"}
		Expect(kubectl.Run(ingress...)).NotTo(ContainSubstring("ingressClassName"))
		Eventually(func() string { return member.Try(ingress...).Stderr }).Should(ContainSubstring("failed calling webhook"))
		issuer := fmt.Sprintf(`{apiVersion: %s.example.com/v1beta1, kind: Issuer, metadata: {name: own}, server: acme}`, release)
		Expect(kubectl.Reading("---\n"+issuer).Run("create", "--filename=-", here(), "--output=jsonpath={.server}")).To(Equal("acme"))
		other := hub.NewNamespace("other")
		kubectl.Run("delete", "namespace", string(other), "--timeout=100s")
		for _, question := range [][]string{{"get", "secrets", "--namespace=karmada-cluster"}, {"update", "leases", "--namespace=kube-system"}} {
			question = append([]string{"auth", "can-i", "--as=system:serviceaccount:" + release + ":" + release}, question...)
			Expect(kubectl.Try(question...).Stdout).To(HavePrefix("no"))
			Expect(member.Try(question...).Stdout).To(HavePrefix("yes"))
		}

		helm.Run("uninstall", release, here(), "--wait", "--timeout=100s")
		for _, server := range append([]*harness.Server{hub}, sandbox.Members...) {
			Eventually(parts).WithArguments(server).Should(BeEmpty())
		}
		Eventually(func() string {
			return kubectl.Run("get", "resourcebindings,clusterresourcebindings,withdrawals", "--all-namespaces", "--output=name")
		}).ShouldNot(ContainSubstring(release))
	})
})
