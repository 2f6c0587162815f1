package apiserver

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
)

// answerInMemory gives the conversion webhooks at some hosts a transport of their own, and leaves the rest to others.
// Such a webhook needs no listener, so it answers before the server does.
func answerInMemory(others webhook.AuthenticationInfoResolverWrapper, hosts map[string]http.RoundTripper) webhook.AuthenticationInfoResolverWrapper {
	return func(base webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
		resolver := others(base)
		return &webhook.AuthenticationInfoResolverDelegator{
			ClientConfigForFunc: func(hostPort string) (*rest.Config, error) {
				if transport, found := hosts[strings.TrimSuffix(hostPort, ":443")]; found {
					return &rest.Config{Transport: transport}, nil
				}
				return resolver.ClientConfigFor(hostPort)
			},
			ClientConfigForServiceFunc: resolver.ClientConfigForService,
		}
	}
}

// rejectingDialer returns a dialer that fails at once for the addresses of some networks.
func rejectingDialer(networks []netip.Prefix) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		to, err := netip.ParseAddrPort(address)
		if err == nil && slices.ContainsFunc(networks, func(n netip.Prefix) bool { return n.Contains(to.Addr()) }) {
			return nil, fmt.Errorf("dial %s %s: nothing runs behind this server's Services", network, address)
		}
		return (&net.Dialer{}).DialContext(ctx, network, address)
	}
}
