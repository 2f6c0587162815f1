package kubelet

import (
	"fmt"
	"net/netip"
	"sync"
)

// addressPool hands out addresses in turn, so that one is not given again
// before the pod that got it has reached the cache.
type addressPool struct {
	mutex   sync.Mutex
	network netip.Prefix
	last    netip.Addr
}

func newAddressPool(network netip.Prefix) *addressPool {
	return &addressPool{network: network, last: network.Addr()}
}

func (p *addressPool) take(inUse func(string) bool) (string, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for range 1 << (p.network.Addr().BitLen() - p.network.Bits()) {
		if p.last = p.last.Next(); !p.network.Contains(p.last) {
			p.last = p.network.Addr().Next()
		}
		if address := p.last.String(); !inUse(address) {
			return address, nil
		}
	}
	return "", fmt.Errorf("every address of %s is in use", p.network)
}
