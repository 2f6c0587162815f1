package controlplane

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

func parse(t *testing.T, args string) Options {
	t.Helper()
	var o Options
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	o.AddFlags(flags)
	if err := flags.Parse(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestValidate(t *testing.T) {
	for args, want := range map[string]string{
		"--data-dir d": "",
		"--data-dir d --tls-san Hub.example,2001:db8::1":                   "",
		"--data-dir d --etcd-servers a --etcd-certfile c --etcd-keyfile k": "",
		"":                             "--data-dir is required",
		"--data-dir d --etcd-cafile c": "need --etcd-servers",
		"--data-dir d --etcd-servers a --etcd-certfile c": "must be given together",
		"--data-dir d --tls-san hub.example:5443":         "neither an IP address nor a DNS name",

		"--data-dir d --advertise-address hub-0.hub:8443": "",
		"--data-dir d --advertise-address 0.0.0.0":        "--advertise-address",
		"--data-dir d --advertise-address hub:0":          "--advertise-address",
		"--data-dir d --advertise-address https://hub":    "--advertise-address",
		"--data-dir d --certificate-lifetime 1s":          "at least 10s",
		"--data-dir d --audit-log-path l":                 "needs --audit-policy-file",
		"--data-dir d --audit-policy-file p":              "needs --audit-log-path",

		"--data-dir d --audit-policy-file p --kube-apiserver-arg audit-webhook-config-file=w": "",

		"--data-dir d --kube-apiserver-arg event-ttl":        "is not name=value",
		"--data-dir d --kube-apiserver-arg event-ttl=long":   "invalid duration",
		"--data-dir d --kube-apiserver-arg secure-port=1":    "use the hub's own --secure-port",
		"--data-dir d --kube-apiserver-arg oidc-client-id=c": "use --authentication-config",
		"--data-dir d --kube-apiserver-arg v=4":              "whose level is -v",
	} {
		err := parse(t, args).validate()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

func TestAddresses(t *testing.T) {
	type result struct {
		Local, Public string
		// Hosts leaves out the three names of loopback.
		Hosts []string
	}
	self := machine{hostname: "box", ips: []net.IP{net.ParseIP("192.0.2.7")}}
	for args, want := range map[string]result{
		"":                           {"https://127.0.0.1:5443", "https://127.0.0.1:5443", []string{"127.0.0.1"}},
		"--bind-address 2001:db8::1": {"https://[2001:db8::1]:5443", "https://[2001:db8::1]:5443", []string{"2001:db8::1"}},
		"--bind-address 0.0.0.0":     {"https://127.0.0.1:5443", "https://box:5443", []string{"box", "192.0.2.7"}},
		"--bind-address :: --tls-san hub.example": {"https://127.0.0.1:5443", "https://hub.example:5443", []string{"hub.example", "box", "192.0.2.7"}},
	} {
		a := addressesOf(parse(t, args), self, 5443)
		want.Hosts = append(want.Hosts, "localhost", "127.0.0.1", "::1")
		if diff := cmp.Diff(want, result{a.localURL(), a.publicURL(), a.hosts}); diff != "" {
			t.Errorf("%q (-want +got):\n%s", args, diff)
		}
	}
}

func TestAddressForOtherReplicas(t *testing.T) {
	self := machine{hostname: "box", ips: []net.IP{net.ParseIP("192.0.2.7")}}
	for args, want := range map[string]string{
		"": "127.0.0.1:5443",
		"--bind-address 0.0.0.0 --tls-san hub.example": "192.0.2.7:5443",
		"--advertise-address 2001:db8::1":              "[2001:db8::1]:5443",
		"--advertise-address hub-0.hub:8443":           "hub-0.hub:8443",
	} {
		a := addressesOf(parse(t, args), self, 5443)
		if host, _, _ := net.SplitHostPort(a.peer); a.peer != want || !slices.Contains(a.hosts, host) {
			t.Errorf("%q: got %s and a certificate for %v, want %s", args, a.peer, a.hosts, want)
		}
	}
}
