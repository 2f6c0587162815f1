package controlplane

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// addresses are the ways to reach a server.
type addresses struct {
	// local works from this machine.
	local net.IP
	// public is the host for everyone else.
	public string
	// peer is the host and port for other replicas.
	peer string
	// hosts are all that the serving certificate must name.
	hosts []string
	port  int
}

// machine is what names this computer.
type machine struct {
	hostname string
	ips      []net.IP
}

func listen(o Options) (net.Listener, addresses, error) {
	var self machine
	if o.BindAddress.IsUnspecified() {
		var err error
		if self, err = thisMachine(); err != nil {
			return nil, addresses{}, fmt.Errorf("cannot find this machine's addresses: %w", err)
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: o.BindAddress, Port: int(o.SecurePort)})
	if err != nil {
		return nil, addresses{}, err
	}
	return listener, addressesOf(o, self, listener.Addr().(*net.TCPAddr).Port), nil
}

func thisMachine() (machine, error) {
	hostname, err := os.Hostname()
	if err != nil {
		return machine{}, err
	}
	self := machine{hostname: strings.ToLower(hostname)}
	assigned, err := net.InterfaceAddrs()
	for _, address := range assigned {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			self.ips = append(self.ips, network.IP)
		}
	}
	return self, err
}

func addressesOf(o Options, self machine, port int) addresses {
	a := addresses{local: o.BindAddress, port: port}
	own := []string{o.BindAddress.String()}
	if o.BindAddress.IsUnspecified() {
		// Go listens on both IP families for either wildcard.
		a.local = net.IPv4(127, 0, 0, 1)
		own = []string{self.hostname}
		for _, ip := range self.ips {
			own = append(own, ip.String())
		}
	}
	a.hosts = slices.Concat(o.TLSSANs, own, []string{"localhost", "127.0.0.1", "::1"})
	a.public = a.hosts[0]

	host, peerPort := o.advertised(port)
	if host == "" {
		// A pod's name does not resolve elsewhere, so an address is preferred.
		host = own[min(1, len(own)-1)]
	} else {
		a.hosts = append(a.hosts, host)
	}
	a.peer = net.JoinHostPort(host, peerPort)
	return a
}

func (a addresses) localURL() string  { return a.url(a.local.String()) }
func (a addresses) publicURL() string { return a.url(a.public) }

func (a addresses) url(host string) string {
	return "https://" + net.JoinHostPort(host, strconv.Itoa(a.port))
}
