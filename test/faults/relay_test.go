package faults

import (
	"net"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// relay carries TCP connections on loopback, and can cut them. With several targets it is a load balancer that
// stays with one until it fails or the relay is cut.
type relay struct {
	listener net.Listener

	mu      sync.Mutex
	changed sync.Cond
	targets []string
	open    map[net.Conn]bool
	// resets and stalls count the cuts in force.
	resets, stalls int
}

// startRelay takes addresses, with or without a scheme. The relay lasts until the running spec ends.
func startRelay(targets ...string) *relay {
	GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	r := &relay{listener: listener, open: map[net.Conn]bool{}}
	r.changed.L = &r.mu
	for _, target := range targets {
		r.targets = append(r.targets, strings.TrimPrefix(target, "https://"))
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(near)
		}
	}()
	DeferCleanup(func() error {
		r.cut(false)
		return listener.Close()
	})
	return r
}

func (r *relay) address() string { return r.listener.Addr().String() }
func (r *relay) url() string     { return "https://" + r.address() }

// cut closes every connection and each new one or, if it is silent, holds their bytes back to deliver them late.
func (r *relay) cut(silent bool) (mend func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.changed.Broadcast()
	cuts := &r.stalls
	if !silent {
		cuts = &r.resets
		for connection := range r.open {
			_ = connection.Close()
		}
	}
	*cuts++
	r.targets = slices.Concat(r.targets[1:], r.targets[:1])
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		*cuts--
		r.changed.Broadcast()
	}
}

// passable waits out a silent cut, and reports whether there is no other.
func (r *relay) passable() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.stalls > 0 && r.resets == 0 {
		r.changed.Wait()
	}
	return r.resets == 0
}

func (r *relay) serve(near net.Conn) {
	r.mu.Lock()
	r.open[near] = true
	targets := r.targets
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, near)
		_ = near.Close()
	}()
	for _, target := range targets {
		if !r.passable() {
			return
		}
		if far, err := net.Dial("tcp", target); err == nil {
			go r.carry(far, near)
			r.carry(near, far)
			return
		}
	}
}

func (r *relay) carry(to, from net.Conn) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if !r.passable() || err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
