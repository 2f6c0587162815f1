package etcd

import (
	"net/url"

	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"
)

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
