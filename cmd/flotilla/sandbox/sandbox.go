package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/cmd/flotilla/sandbox/member"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

// The subcommands of this program that the children run.
const (
	HubCommand    = "serve"
	MemberCommand = "sandbox-member"
)

const (
	startTimeout = 10 * time.Minute
	maxNodes     = 1000
)

// Options configure a sandbox.
type Options struct {
	Dir          string
	Members      int
	PullMembers  int
	SpareMembers int
	Nodes        int
	// HubArgs and MemberArgs are further flags for the children.
	HubArgs, MemberArgs []string
}

// AddFlags registers the options and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Dir, "dir", ".sandbox", "Folder for the kubeconfigs, data and logs. A sandbox that is already there is resumed.")
	flags.IntVar(&o.Members, "members", 3, "Number of members to start and join.")
	flags.IntVar(&o.PullMembers, "pull-members", 0, "Number of those members, the last ones, that register with a token and run an agent.")
	flags.IntVar(&o.SpareMembers, "spare-members", 0, "Number of further members to start but not join.")
	flags.IntVar(&o.Nodes, "nodes", 1, "Number of simulated nodes in each member.")
}

func (o Options) validate() error {
	switch {
	case o.Dir == "":
		return errors.New("--dir must not be empty")
	case o.Nodes < 1 || o.Nodes > maxNodes:
		return fmt.Errorf("--nodes must be from 1 to %d, not %d", maxNodes, o.Nodes)
	case o.Members < 0 || o.SpareMembers < 0:
		return errors.New("--members and --spare-members must not be negative")
	case o.PullMembers < 0 || o.PullMembers > o.Members:
		return fmt.Errorf("--pull-members must be from 0 to --members (%d), not %d", o.Members, o.PullMembers)
	case o.Members > member.MaxNumber-o.SpareMembers:
		return fmt.Errorf("--members and --spare-members must add up to at most %d", member.MaxNumber)
	}
	return nil
}

// Run starts the sandbox, tells out when it is ready, and stops it when ctx ends.
func Run(ctx context.Context, o Options, out io.Writer) error {
	if err := o.validate(); err != nil {
		return err
	}
	if o.PullMembers > 0 {
		if _, err := agentProgram(); err != nil {
			return err
		}
	}
	dir, err := datadir.Open(o.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()

	s := &sandbox{Options: o, dir: dir}
	defer s.stop()
	klog.FromContext(ctx).Info("Starting the sandbox", "dir", dir.Path(), "members", o.Members+o.SpareMembers)
	if err := s.start(); err != nil {
		return err
	}
	if err := s.connect(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	if _, err := fmt.Fprintf(out, "ready: export KUBECONFIG=%s\n", dir.Path("kubeconfig")); err != nil {
		return err
	}
	s.watch(ctx)
	return nil
}

type sandbox struct {
	Options
	dir     *datadir.Dir
	hub     *server
	members []*server
}

func (s *sandbox) servers() []*server {
	return slices.Concat([]*server{s.hub}, s.members)
}

func (s *sandbox) start() (err error) {
	if s.hub, err = startServer(s.dir, "hub", slices.Concat([]string{HubCommand}, s.HubArgs)...); err != nil {
		return err
	}
	for number := 1; number <= s.Members+s.SpareMembers; number++ {
		args := slices.Concat([]string{MemberCommand, "--number=" + strconv.Itoa(number), "--nodes=" + strconv.Itoa(s.Nodes)}, s.MemberArgs)
		started, err := startServer(s.dir, member.Name(number), args...)
		if err != nil {
			return err
		}
		s.members = append(s.members, started)
	}
	return nil
}

// connect waits for the servers, writes their kubeconfigs and joins the members.
func (s *sandbox) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := forEach(ctx, s.servers(), func(ctx context.Context, each *server) error { return each.awaitReady(ctx) }); err != nil {
		return err
	}
	if err := writeKubeconfig(s.dir.Path("kubeconfig"), s.servers()...); err != nil {
		return err
	}
	for _, m := range s.members {
		if err := writeKubeconfig(m.dataDir+".kubeconfig", m); err != nil {
			return err
		}
	}
	return forEach(ctx, s.members[:s.Members], s.joinMember)
}

// watch reports servers that exit, until ctx ends. It restarts none: whoever killed one wants it down.
func (s *sandbox) watch(ctx context.Context) {
	var group sync.WaitGroup
	report := func(name string, process *child) {
		select {
		case <-process.exited:
			klog.FromContext(ctx).Info("A server stopped", "name", name, "how", process.command.ProcessState.String(), "log", process.logFile)
		case <-ctx.Done():
		}
	}
	for _, each := range s.servers() {
		group.Go(func() { report(each.name, each.child) })
		if each.agent != nil {
			group.Go(func() { report(each.name+agentSuffix, each.agent) })
		}
	}
	group.Wait()
	<-ctx.Done()
}

// stop ends the agents and the hub first, so that they do not record the members as lost.
func (s *sandbox) stop() {
	var group sync.WaitGroup
	for _, m := range s.members {
		if m.agent != nil {
			group.Go(m.agent.stop)
		}
	}
	group.Wait()
	if s.hub != nil {
		s.hub.stop()
	}
	for _, m := range s.members {
		group.Go(m.stop)
	}
	group.Wait()
}

func forEach(ctx context.Context, servers []*server, do func(context.Context, *server) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range servers {
		group.Go(func() error { return do(ctx, s) })
	}
	return group.Wait()
}
