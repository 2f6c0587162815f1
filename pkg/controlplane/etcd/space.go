package etcd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/api/resource"

	folder "github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

// etcd dies when a write to its files fails, so writes are rejected while some space is left.
const (
	// lowDisk is the space below which only what helps to free some is let through.
	lowDisk = 96 << 20
	// fullDisk is the space below which nothing is stored. The next segment of etcd's log and a step of its
	// database fit.
	fullDisk = 32 << 20
	// reserveBytes are kept in a file that is given up when the disk runs low, even if it is filled in one go.
	reserveBytes = 64 << 20
	reserveFile  = "reserve"
	// segmentBytes is the size of a file of etcd's log, and logBytes what a new etcd allocates for that.
	segmentBytes = 8 << 20
	logBytes     = 2 * segmentBytes
)

// Every margin has to hold a segment, and etcd's own 64 MB would leave nothing of a small disk. It reads any size.
func init() { wal.SegmentSizeBytes = segmentBytes }

// shortage is how little space there is.
type shortage int

const (
	none shortage = iota
	// low rejects new objects and growth.
	low
	// full rejects all but deletions.
	full
)

// usage is a reading of the database and its disk.
type usage struct {
	// size is that of the file, and inUse the part of it that is not free pages.
	size, inUse, quota int64
	// freeSpace is what the disk has free, and the reserve.
	freeSpace int64
	// alarm is set once etcd itself has stopped growing.
	alarm bool
}

// shortage returns the cause too, for whoever's write is rejected.
func (u usage) shortage() (shortage, string) {
	const resumes = "; writes resume by themselves"
	switch {
	case u.freeSpace < fullDisk:
		return full, fmt.Sprintf("the server's disk is full (%s free): free up %s%s", folder.Size(u.freeSpace), folder.Size(lowDisk-u.freeSpace), resumes)
	case u.alarm:
		return full, fmt.Sprintf("etcd has raised its NOSPACE alarm (a file of %s, with a quota of %s): delete objects or raise --etcd-quota%s",
			folder.Size(u.size), folder.Size(u.quota), resumes)
	case u.freeSpace < lowDisk:
		return low, fmt.Sprintf("the server's disk is nearly full (%s free): free up %s%s", folder.Size(u.freeSpace), folder.Size(lowDisk-u.freeSpace), resumes)
	case u.inUse >= u.quota:
		return low, fmt.Sprintf("etcd is full (%s in use, with a quota of %s): delete objects or raise --etcd-quota%s",
			folder.Size(u.inUse), folder.Size(u.quota), resumes)
	}
	return none, ""
}

// space knows the limits of one etcd, and keeps its reserve.
type space struct {
	dataDir string
	quota   int64
	// ceiling is etcd's own limit, on the size of the file. The margin above the quota is what deletions need.
	ceiling int64
	free    func(path string) int64

	mu       sync.Mutex
	reserved int64
}

func newSpace(dataDir string, quota Quota, free func(string) int64) *space {
	s := &space{dataDir: dataDir, quota: quota.bytes(), free: free}
	s.ceiling = s.quota + max(s.quota/8, 16<<20)
	// A quota that was lowered below the data must not keep the server from starting.
	if file, err := os.Stat(datadir.ToBackendFileName(dataDir)); err == nil {
		s.ceiling = max(s.ceiling, file.Size()+16<<20)
	}
	return s
}

func (s *space) reservePath() string { return filepath.Join(s.dataDir, reserveFile) }

func (s *space) enoughToStart() error {
	if err := os.Remove(s.reservePath()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// A start allocates a segment of the log and writes a little. After a first one, new objects must be accepted.
	needed := int64(fullDisk + 2*segmentBytes)
	if folder.Missing(s.dataDir) {
		needed = lowDisk + logBytes + 16<<20
	}
	if free := s.free(filepath.Dir(s.dataDir)); free < needed {
		return fmt.Errorf("the disk is full: it has %s free, and a start needs %s", folder.Size(free), folder.Size(needed))
	}
	return nil
}

// freeSpace returns what the disk could still take, and gives up the reserve if that is little.
func (s *space) freeSpace() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	freeSpace := s.free(filepath.Dir(s.dataDir)) + s.reserved
	if freeSpace < lowDisk {
		s.release()
	}
	return freeSpace
}

func (s *space) release() {
	if s.reserved > 0 && os.Remove(s.reservePath()) == nil {
		s.reserved = 0
	}
}

// keepReserve sets the reserve aside when the disk has space for it, and gives it up otherwise.
func (s *space) keepReserve(keep bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !keep {
		s.release()
	}
	if !keep || s.reserved > 0 || s.free(s.dataDir) < lowDisk {
		return
	}
	file, err := os.OpenFile(s.reservePath(), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return
	}
	// Where it cannot be had, the thresholds still work.
	if s.reserved = reserveBytes; errors.Join(fileutil.Preallocate(file, reserveBytes, true), file.Close()) != nil {
		s.release()
	}
}

// OnWrite ends the process after a fatal error of etcd's, and says so plainly if the disk is the cause.
func (s *space) OnWrite(*zapcore.CheckedEntry, []zapcore.Field) {
	if s.free(filepath.Dir(s.dataDir)) < fullDisk {
		fmt.Fprintf(os.Stderr, "error: the disk of %s is full, and etcd has stopped. No acknowledged write is lost: free some space and start again\n", s.dataDir)
	}
	os.Exit(1)
}

const (
	defaultQuota = 8 << 30
	// leastQuota is about twice what an empty hub stores.
	leastQuota = 8 << 20
	mostQuota  = 32 << 30
)

// Quota is how many bytes etcd may hold. It is a pflag.Value, and 0 is the default.
type Quota int64

func (q Quota) bytes() int64 { return cmp.Or(int64(q), defaultQuota) }

// Set implements pflag.Value.
func (q *Quota) Set(text string) error {
	size, err := resource.ParseQuantity(text)
	if err != nil || size.CmpInt64(leastQuota) < 0 || size.CmpInt64(mostQuota) > 0 {
		return errors.New("must be a size from 8Mi to 32Gi")
	}
	*q = Quota(size.Value())
	return nil
}

func (q *Quota) String() string { return resource.NewQuantity(q.bytes(), resource.BinarySI).String() }

// Type implements pflag.Value.
func (*Quota) Type() string { return "size" }
