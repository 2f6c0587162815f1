package etcd

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

const mib = 1 << 20

func TestWantsDefrag(t *testing.T) {
	for name, test := range map[string]struct {
		size, inUse, freeSpace int64
		idle, rested, alarm    bool
		want                   bool
	}{
		"mostly waste":               {size: 300, inUse: 100, freeSpace: 9000, rested: true, want: true},
		"done a moment ago":          {size: 300, inUse: 100, freeSpace: 9000},
		"little to gain":             {size: 50, inUse: 5, freeSpace: 9000, rested: true},
		"a long stall":               {size: 900, inUse: 400, freeSpace: 9000, rested: true},
		"a long stall at the start":  {size: 900, inUse: 400, freeSpace: 9000, idle: true, want: true},
		"past the quota":             {size: 1100, inUse: 900, freeSpace: 9000, want: true},
		"past the quota, all in use": {size: 1100, inUse: 1050, freeSpace: 9000},
		"an alarm":                   {size: 1100, inUse: 1050, freeSpace: 9000, alarm: true, want: true},
		"a low disk":                 {size: 60, inUse: 40, freeSpace: 90, want: true},
		"no room for the copy":       {size: 900, inUse: 180, freeSpace: 200, alarm: true},
	} {
		u := usage{size: test.size * mib, inUse: test.inUse * mib, freeSpace: test.freeSpace * mib, quota: 1000 * mib, alarm: test.alarm}
		if got := u.wantsDefrag(test.idle, test.rested); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

// serve runs a real etcd on a disk that has so many bytes free besides the reserve.
func serve(t *testing.T, freeSpace *atomic.Int64) (*Server, *clientv3.Client) {
	t.Helper()
	dataDir := filepath.Join(t.TempDir(), "etcd")
	s, err := run(t.Context(), t.TempDir(), newSpace(dataDir, leastQuota, func(string) int64 {
		if datadir.Missing(filepath.Join(dataDir, reserveFile)) {
			return freeSpace.Load()
		}
		return freeSpace.Load() - reserveBytes
	}))
	if err != nil {
		t.Fatal(err)
	}
	s.startMaintenance(t.Context())
	t.Cleanup(s.Close)
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{s.Endpoint()}, Logger: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return s, client
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		t.Fatal("never saw", what)
	}
}

func TestFullDisk(t *testing.T) {
	var freeSpace atomic.Int64
	freeSpace.Store(1000 * mib)
	s, client := serve(t, &freeSpace)
	put := func(key string, size int, rejection string) {
		t.Helper()
		_, err := client.Txn(t.Context()).Then(clientv3.OpPut(key, strings.Repeat("x", size))).Commit()
		if (err == nil) != (rejection == "") || !strings.Contains(fmt.Sprint(err), rejection) {
			t.Errorf("with %d MiB, put %s = %v, want %q", freeSpace.Load()/mib, key, err, rejection)
		}
	}
	put("/kept", 10, "")
	put("/deleted", 10, "")
	if datadir.Missing(s.space.reservePath()) {
		t.Error("no reserve was set aside")
	}

	freeSpace.Store(reserveBytes)
	put("/upgrade", 10, "")
	s.Serving()
	put("/new", 10, "disk is nearly full (64.0 MiB free)")
	put("/kept", 5000, "disk is nearly full")
	put("/kept", 100, "")
	put("/registry/flotilla.dev/withdrawals/x", 100, "")
	put("/registry/leases/kube-system/x", 100, "")
	put("/registry/configmaps/leases/x", 100, "disk is nearly full")
	if !datadir.Missing(s.space.reservePath()) {
		t.Error("the reserve was not given up")
	}

	if err := s.Writable(); err != nil {
		t.Errorf("with little room, Writable = %v", err)
	}

	freeSpace.Store(mib)
	put("/kept", 10, "disk is full")
	if err := s.Writable(); err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Errorf("with no room, Writable = %v", err)
	}
	if deleted, err := client.Txn(t.Context()).Then(clientv3.OpDelete("/deleted")).Commit(); err != nil || deleted.Responses[0].GetResponseDeleteRange().Deleted != 1 {
		t.Errorf("delete = %v, %v", deleted, err)
	}
	if kept, err := client.Get(t.Context(), "/kept"); err != nil || len(kept.Kvs[0].Value) != 100 {
		t.Errorf("get = %v, %v", kept, err)
	}

	freeSpace.Store(1000 * mib)
	put("/new", 10, "")
	eventually(t, "the reserve again", func() bool { return !datadir.Missing(s.space.reservePath()) })
}

func TestStartOnAFullDisk(t *testing.T) {
	dataDir := filepath.Join(t.TempDir(), "etcd")
	_, err := run(t.Context(), t.TempDir(), newSpace(dataDir, 0, func(string) int64 { return mib }))
	if err == nil || !strings.Contains(err.Error(), "the disk is full") || !datadir.Missing(dataDir) {
		t.Errorf("run = %v", err)
	}
}

func TestRecoveryFromAnAlarm(t *testing.T) {
	var freeSpace atomic.Int64
	freeSpace.Store(1000 * mib)
	s, client := serve(t, &freeSpace)
	s.Serving()
	// These writes go around the guard, until etcd itself objects.
	for i := 0; !s.usage().alarm; i++ {
		if _, err := s.etcd.Server.Put(t.Context(), &pb.PutRequest{Key: fmt.Appendf(nil, "/big/%d", i), Value: make([]byte, mib)}); err != nil {
			break
		}
		s.etcd.Server.Backend().ForceCommit()
	}
	eventually(t, "the alarm named", func() bool {
		_, err := client.Put(t.Context(), "/new", "x")
		return err != nil && strings.Contains(err.Error(), "quota of 8.0 MiB")
	})
	if _, err := client.Delete(t.Context(), "/big/", clientv3.WithPrefix()); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a write and a small file", func() bool {
		_, err := client.Put(t.Context(), "/new", "x")
		return err == nil && s.usage().size < mib
	})
}
