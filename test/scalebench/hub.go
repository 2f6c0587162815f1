package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/metrics/testutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/external"
)

// hub is the process under test, with an administrator's clients.
type hub struct {
	program, dir string
	port         int
	process      *exec.Cmd
	ended        chan struct{}

	config  *rest.Config
	kube    *kubernetes.Clientset
	objects client.Client
}

func newHub(program, dir string) (*hub, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &hub{program: program, dir: dir, port: listener.Addr().(*net.TCPAddr).Port}, listener.Close()
}

// start returns once the hub is ready.
func (h *hub) start(ctx context.Context) error {
	process, ended := exec.Command(h.program, "serve", "--data-dir", h.dir, "--secure-port", strconv.Itoa(h.port)), make(chan struct{})
	logs, err := os.Create(h.dir + ".log")
	if err != nil {
		return err
	}
	process.Stderr = logs
	if err := errors.Join(process.Start(), logs.Close()); err != nil {
		return err
	}
	h.process, h.ended = process, ended
	go func() {
		defer close(ended)
		_ = process.Wait() // It only ever ends by being killed, or too early.
	}()
	return h.until(ctx, func(ctx context.Context) bool {
		return (h.kube != nil || h.connect() == nil) && h.kube.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil
	})
}

func (h *hub) connect() (err error) {
	if h.config, err = clientcmd.BuildConfigFromFlags("", filepath.Join(h.dir, "admin.kubeconfig")); err != nil {
		return err
	}
	h.config.QPS = -1
	if h.objects, err = client.New(h.config, client.Options{Scheme: external.NewScheme()}); err != nil {
		return err
	}
	h.kube, err = kubernetes.NewForConfig(h.config)
	return err
}

func (h *hub) kill() {
	if h.process != nil {
		_ = h.process.Process.Kill() // It fails only if the process has ended.
		<-h.ended
	}
}

// until waits for a condition, for as long as the hub runs.
func (h *hub) until(ctx context.Context, done func(context.Context) bool) error {
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		select {
		case <-h.ended:
			logs, _ := os.ReadFile(h.dir + ".log")
			return false, fmt.Errorf("the hub has ended:\n%s", logs[max(len(logs)-2000, 0):])
		default:
			return done(ctx), nil
		}
	})
}

// usage is what a hub has spent since it started.
type usage struct {
	cpu     time.Duration
	peakMiB uint64
	// writes is etcd's revision, and leases counts the writes to Leases among them.
	writes, leases int
	// reconciles counts the reconciles of objects, for spec or status, and queued the objects that wait for one.
	reconciles, queued int
	// pending counts the Works that the hub has no report on.
	pending int
}

func (h *hub) usage(ctx context.Context) (u usage, err error) {
	process, err := procfs.NewProc(h.process.Process.Pid)
	if err != nil {
		return u, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	text, metricsErr := h.kube.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	list, listErr := h.kube.CoreV1().ConfigMaps(metav1.NamespacePublic).List(ctx, metav1.ListOptions{Limit: 1})
	metrics := testutil.NewMetrics()
	if err := errors.Join(statErr, statusErr, metricsErr, listErr, testutil.ParseMetrics(string(text), &metrics)); err != nil {
		return u, err
	}
	u.cpu, u.peakMiB = time.Duration(stat.CPUTime()*float64(time.Second)), status.VmHWM>>20
	sum := func(name string, labels ...string) (total int) {
		for _, sample := range metrics[name] {
			if !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(sample.Metric.String(), label) }) {
				total += int(sample.Value)
			}
		}
		return total
	}
	u.reconciles, u.queued = sum("flotilla_reconcile_duration_seconds_count"), sum("flotilla_reconcile_queue_depth")
	u.pending = sum("flotilla_cluster_works", `state="pending"`)
	u.leases = sum("apiserver_request_total", `code="200"`, `resource="leases"`, `verb="P`)
	u.writes, err = strconv.Atoi(list.ResourceVersion)
	return u, err
}

func (h *hub) saveHeap(ctx context.Context, path string) error {
	profile, err := h.kube.RESTClient().Get().AbsPath("/debug/pprof/heap").Param("gc", "1").DoRaw(ctx)
	if err != nil {
		return err
	}
	return os.WriteFile(path, profile, 0o600)
}
