package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

const (
	dialTimeout = 15 * time.Second
	// keepAlive ends the backup of an etcd that has stopped answering.
	keepAlive = 30 * time.Second
)

// snapshotStream reads etcd's database, and then its SHA-256, as etcdctl saves them. clientv3's own reader does not
// tell the size, which tar needs first.
type snapshotStream struct {
	size, revision int64
	close          func()

	stream pb.Maintenance_SnapshotClient
	// unread is the rest of the last message, and left how much of the database is still to come.
	unread []byte
	left   uint64
	sum    hash.Hash
	summed bool
}

// openSnapshot begins a snapshot on the first server that has a quorum.
func openSnapshot(ctx context.Context, servers storagebackend.TransportConfig) (*snapshotStream, error) {
	config := clientv3.Config{Context: ctx, Logger: zap.NewNop(), DialKeepAliveTime: keepAlive, DialKeepAliveTimeout: keepAlive}
	if files := (transport.TLSInfo{CertFile: servers.CertFile, KeyFile: servers.KeyFile, TrustedCAFile: servers.TrustedCAFile}); !files.Empty() || files.TrustedCAFile != "" {
		var err error
		if config.TLS, err = files.ClientConfig(); err != nil {
			return nil, fmt.Errorf("cannot read the TLS files for etcd: %w", err)
		}
	}
	var failures []error
	for _, server := range servers.ServerList {
		config.Endpoints = []string{server}
		snapshot, err := openOn(ctx, config)
		if err == nil {
			return snapshot, nil
		}
		failures = append(failures, fmt.Errorf("cannot take a snapshot of etcd at %s: %w", server, err))
	}
	return nil, errors.Join(failures...)
}

func openOn(ctx context.Context, config clientv3.Config) (_ *snapshotStream, err error) {
	client, err := clientv3.New(config)
	if err != nil {
		return nil, err
	}
	s := &snapshotStream{sum: sha256.New(), close: func() { _ = client.Close() }}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	// After a linearizable read, this member has every write that was acknowledged before it.
	reading, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	read, err := pb.NewKVClient(client.ActiveConnection()).Range(reading, &pb.RangeRequest{Key: []byte("/"), CountOnly: true}, grpc.WaitForReady(true))
	if err != nil {
		return nil, err
	}
	if s.stream, err = pb.NewMaintenanceClient(client.ActiveConnection()).Snapshot(ctx, &pb.SnapshotRequest{}); err != nil {
		return nil, err
	}
	first, err := s.stream.Recv()
	if err != nil {
		return nil, err
	}
	s.take(first)
	s.size, s.revision = int64(len(first.Blob))+int64(first.RemainingBytes)+sha256.Size, read.Header.Revision
	return s, nil
}

func (s *snapshotStream) take(message *pb.SnapshotResponse) {
	s.unread, s.left = message.Blob, message.RemainingBytes
	s.sum.Write(message.Blob)
}

func (s *snapshotStream) Read(into []byte) (int, error) {
	for len(s.unread) == 0 {
		if s.summed {
			return 0, io.EOF
		}
		switch message, err := s.stream.Recv(); {
		case err != nil:
			return 0, fmt.Errorf("etcd's snapshot broke off: %w", err)
		case s.left > 0:
			s.take(message)
		case !bytes.Equal(message.Blob, s.sum.Sum(nil)):
			return 0, errors.New("etcd's snapshot does not match its checksum")
		default:
			s.unread, s.summed = message.Blob, true
		}
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}
