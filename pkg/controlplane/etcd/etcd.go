package etcd

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

const (
	socketName = "etcd.sock"
	// maxSocketPath is the longest path of a unix socket on macOS. Linux allows 107 bytes.
	maxSocketPath = 103
	memberName    = "flotilla"
	peerHost      = "flotilla:0"
)

// Server is a running etcd.
type Server struct {
	socket   string
	logLevel zap.AtomicLevel
	etcd     *embed.Etcd
	space    *space
	// link, if set, leads from the socket's usual place to where it is.
	link string
	// guarding is set once etcd has started, and serving once its client has.
	guarding, serving atomic.Bool
	// snapshots is held for reading while one is sent.
	snapshots sync.RWMutex
	// stopMaintenance returns when the maintenance has ended.
	stopMaintenance func()
}

// Start runs etcd on the data in dataDir, with its socket in runDir, and
// returns when it serves. The caller must hold both folders.
func Start(ctx context.Context, dataDir, runDir string, quota Quota) (*Server, error) {
	s, err := run(ctx, runDir, newSpace(dataDir, quota, datadir.Free))
	if err == nil {
		s.startMaintenance(ctx)
	}
	return s, err
}

// StartPlain is Start for a reader: it neither compacts nor defragments, and guards no write.
func StartPlain(ctx context.Context, dataDir, runDir string) (*Server, error) {
	return run(ctx, runDir, newSpace(dataDir, mostQuota, datadir.Free))
}

func run(ctx context.Context, runDir string, space *space) (*Server, error) {
	dataDir := space.dataDir
	socket, err := socketPath(runDir)
	if err != nil {
		return nil, err
	}
	s := &Server{socket: socket, logLevel: zap.NewAtomicLevel(), space: space, stopMaintenance: func() {}}
	err = s.space.enoughToStart()
	if err == nil {
		err = s.linkFrom(runDir)
	}
	if err == nil && datadir.Missing(dataDir) {
		err = s.bootstrap(ctx, dataDir)
	}
	if err == nil {
		err = s.start(ctx, dataDir)
	}
	if err != nil {
		s.removeSocketFolder()
		return nil, fmt.Errorf("cannot start etcd in %s: %w", dataDir, err)
	}
	return s, nil
}

// linkFrom lets a backup find a socket that is not in runDir.
func (s *Server) linkFrom(runDir string) error {
	usual := filepath.Join(runDir, socketName)
	if usual == s.socket {
		return nil
	}
	s.link = usual
	return errors.Join(os.MkdirAll(runDir, 0o700), os.RemoveAll(usual), os.Symlink(s.socket, usual))
}

// EndpointIn returns the address of the etcd that another process runs with this runDir.
func EndpointIn(runDir string) (string, error) {
	socket, err := filepath.Abs(filepath.Join(runDir, socketName))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(socket); err != nil {
		return "", err
	}
	if target, err := os.Readlink(socket); err == nil {
		socket = target
	}
	return (&Server{socket: socket}).Endpoint(), nil
}

// socketPath makes a private folder for the socket: runDir, or a temporary one
// where the path would be too long.
func socketPath(runDir string) (string, error) {
	if socket := filepath.Join(runDir, socketName); len(socket) <= maxSocketPath {
		return socket, os.MkdirAll(runDir, 0o700)
	}
	dir, err := os.MkdirTemp("/tmp", "flotilla-etcd-")
	if err != nil {
		return "", fmt.Errorf("%s is too long a path for etcd's socket, and %w", runDir, err)
	}
	return filepath.Join(dir, socketName), nil
}

// bootstrap creates the data beside its place and moves it there when whole. An
// etcd that is killed before it has recorded its own membership never starts again.
func (s *Server) bootstrap(ctx context.Context, dataDir string) error {
	draft := dataDir + ".tmp"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := s.start(ctx, draft); err != nil {
		return err
	}
	s.stop()
	return datadir.Rename(draft, dataDir)
}

func (s *Server) start(ctx context.Context, dataDir string) (err error) {
	s.logLevel.SetLevel(zapcore.ErrorLevel)
	if klog.V(2).Enabled() {
		s.logLevel.SetLevel(zapcore.InfoLevel)
	}
	if s.etcd, err = embed.StartEtcd(s.config(dataDir)); err != nil {
		return err
	}
	select {
	case <-s.etcd.Server.ReadyNotify():
		err = os.Chmod(s.socket, 0o600)
	case <-s.etcd.Server.StopNotify():
		err = errors.New("it stopped while starting")
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.stop()
	}
	return err
}

func (s *Server) config(dataDir string) *embed.Config {
	config := embed.NewConfig()
	config.Name = memberName
	config.Dir = dataDir
	config.QuotaBackendBytes = s.space.ceiling
	config.EnableGRPCGateway = false
	config.GRPCAdditionalServerOptions = []grpc.ServerOption{grpc.ChainUnaryInterceptor(s.guard), grpc.ChainStreamInterceptor(s.trackSnapshot)}
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Path: s.socket}}
	config.AdvertiseClientUrls = config.ListenClientUrls

	// A lone member needs a peer address as a name only, and can elect itself without delay.
	config.ListenPeerUrls = nil
	config.AdvertisePeerUrls = []url.URL{{Scheme: "unix", Host: peerHost}}
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.TickMs, config.ElectionMs = 50, 250
	// Raft keeps its entries in memory for followers to catch up from, and there are none.
	config.SnapshotCatchUpEntries = 1

	encoder := zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig())
	logger := zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), s.logLevel), zap.WithFatalHook(s.space))
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger.Named("etcd"))
	return config
}

// Endpoint is the address for clients.
func (s *Server) Endpoint() string {
	return (&url.URL{Scheme: "unix", Path: s.socket}).String()
}

// Serving says that the API server is ready. Until then it may create objects though space is low: an upgrade adds
// some, and only a server that has started can delete any.
func (s *Server) Serving() { s.serving.Store(true) }

// Stopped is closed when etcd no longer serves.
func (s *Server) Stopped() <-chan struct{} {
	return s.etcd.Server.StopNotify()
}

// Close stops etcd.
func (s *Server) Close() {
	s.stopMaintenance()
	s.stop()
	s.removeSocketFolder()
}

func (s *Server) stop() {
	// etcd reports the closing of its own listeners as errors.
	s.logLevel.SetLevel(zapcore.PanicLevel)
	select {
	case <-s.etcd.Server.ReadyNotify():
	default:
		// Close would wait for a server that is neither ready nor stopped.
		s.etcd.Server.HardStop()
	}
	s.etcd.Close()
}

func (s *Server) removeSocketFolder() {
	// An empty folder or a link that stays behind does no harm.
	if s.link != "" {
		_ = os.Remove(s.link)
	}
	_ = os.Remove(filepath.Dir(s.socket))
}

// RestoreOverhead is the space that Restore needs besides a copy of the snapshot.
const RestoreOverhead = logBytes + 32<<20

// Restore makes dataDir from a snapshot file, for Start. Its revision is higher by bump, and all before it compacted.
func Restore(snapshotFile, dataDir string, bump uint64) error {
	peer := (&url.URL{Scheme: "unix", Host: peerHost}).String()
	return snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath: snapshotFile, OutputDataDir: dataDir,
		Name: memberName, PeerURLs: []string{peer}, InitialCluster: memberName + "=" + peer,
		RevisionBump: bump, MarkCompacted: true,
	})
}
