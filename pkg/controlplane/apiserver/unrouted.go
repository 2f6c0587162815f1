package apiserver

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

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
