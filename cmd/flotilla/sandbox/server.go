package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-federation/flotilla/pkg/controlplane"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

const pollInterval = 200 * time.Millisecond

// server is the hub or a member.
type server struct {
	*child
	name string
	// dataDir is also the stem of the names of its other files.
	dataDir string
	// agent is set for a member that pulls.
	agent *child
}

// startServer starts a server on the port that it had before, or else on a free one.
func startServer(dir *datadir.Dir, name string, args ...string) (*server, error) {
	s := &server{name: name, dataDir: dir.Path(name)}
	port := "0"
	switch config, err := s.restConfig(); {
	case err == nil:
		address, err := url.Parse(config.Host)
		if err != nil {
			return nil, fmt.Errorf("cannot find the port of %s: %w", name, err)
		}
		port = address.Port()
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}

	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if s.child, err = startChild(s.dataDir, program, append(args, "--data-dir="+s.dataDir, "--secure-port="+port)); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", name, err)
	}
	return s, nil
}

func (s *server) kubeconfigFile() string {
	return filepath.Join(s.dataDir, controlplane.AdminKubeconfig)
}

func (s *server) restConfig() (*rest.Config, error) {
	kubeconfig, err := clientcmd.LoadFromFile(s.kubeconfigFile())
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

func (s *server) awaitReady(ctx context.Context) error {
	return s.await(ctx, s, s.name+" is not ready", func(ctx context.Context) error {
		config, err := s.restConfig()
		if err != nil {
			return err
		}
		client, err := discovery.NewDiscoveryClientForConfig(config)
		if err != nil {
			return err
		}
		return client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// await repeats a check until it passes, ctx ends, or the server or the agent of the one that it is about exits.
func (s *server) await(ctx context.Context, about *server, complaint string, check func(context.Context) error) error {
	var agentExited <-chan struct{}
	if about.agent != nil {
		agentExited = about.agent.exited
	}
	var last error
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		select {
		case <-s.exited:
			return false, fmt.Errorf("%s stopped: %w", s.name, s.failure())
		case <-agentExited:
			return false, fmt.Errorf("the agent of %s stopped: %w", about.name, about.agent.failure())
		default:
		}
		last = check(ctx)
		return last == nil, nil
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("%s (see %s): %w", complaint, s.logFile, last)
	}
	return err
}

// writeKubeconfig merges the servers' kubeconfigs into one, with the first as its current context.
func writeKubeconfig(path string, servers ...*server) error {
	var rules clientcmd.ClientConfigLoadingRules
	for _, s := range servers {
		rules.Precedence = append(rules.Precedence, s.kubeconfigFile())
	}
	merged, err := rules.Load()
	if err != nil {
		return err
	}
	content, err := clientcmd.Write(*merged)
	if err != nil {
		return err
	}
	return datadir.WriteFile(path, content)
}
