package etcd

import (
	"context"
	"errors"
	"regexp"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// allowedGrowth is how much an object may grow by in one write when space is low. A deletion timestamp or a condition fits.
const allowedGrowth = 1 << 10

// essential matches the keys that may be created when space is low: the records that a deletion needs, and the API server's
// own leases and compaction.
var essential = regexp.MustCompile(`/flotilla\.dev/withdrawals/|/leases/[^/]+/[^/]+$|/masterleases/|^compact_rev_key$`)

// guard rejects the writes that there is no space for, with an error that the API server passes on to its client.
func (s *Server) guard(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	var puts []*pb.PutRequest
	switch request := request.(type) {
	case *pb.PutRequest:
		puts = append(puts, request)
	case *pb.TxnRequest:
		for _, op := range slices.Concat(request.Success, request.Failure) {
			if put := op.GetRequestPut(); put != nil {
				puts = append(puts, put)
			}
		}
	default:
		return handle(ctx, request)
	}
	if !s.guarding.Load() {
		return handle(ctx, request)
	}
	// A deletion has no put, but may need the reserve that a reading gives up.
	level, cause := s.usage().shortage()
	for _, put := range puts {
		if level == full || level == low && s.serving.Load() && !allowedWhenLow(ctx, s.etcd.Server, put) {
			rejectedWrites.Inc()
			return nil, status.Error(codes.ResourceExhausted, cause)
		}
	}
	return handle(ctx, request)
}

// Writable returns the cause while every write but a deletion is rejected.
func (s *Server) Writable() error {
	if level, cause := s.usage().shortage(); level == full {
		return errors.New(cause)
	}
	return nil
}

func allowedWhenLow(ctx context.Context, server *etcdserver.EtcdServer, put *pb.PutRequest) bool {
	if essential.Match(put.Key) {
		return true
	}
	stored, err := server.KV().Range(ctx, put.Key, nil, mvcc.RangeOptions{})
	return err == nil && len(stored.KVs) == 1 && len(put.Value) <= len(stored.KVs[0].Value)+allowedGrowth
}

func (s *Server) usage() usage {
	backend := s.etcd.Server.Backend()
	return usage{
		size: backend.Size(), inUse: backend.SizeInUse(), quota: s.space.quota, freeSpace: s.space.freeSpace(),
		alarm: len(spaceAlarms(s.etcd.Server)) > 0,
	}
}

func spaceAlarms(server *etcdserver.EtcdServer) []*pb.AlarmMember {
	return slices.DeleteFunc(server.Alarms(), func(alarm *pb.AlarmMember) bool { return alarm.Alarm != pb.AlarmType_NOSPACE })
}

// trackSnapshot keeps a defragmentation from starting while a snapshot is sent. It would wait for the snapshot's
// reader, however slow, and hold up every request meanwhile.
func (s *Server) trackSnapshot(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if info.FullMethod == pb.Maintenance_Snapshot_FullMethodName {
		s.snapshots.RLock()
		defer s.snapshots.RUnlock()
	}
	return handle(server, stream)
}
