package workstore

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

// With these, a restarted hub need not send an agent the Works that it has already.
const (
	// HoldingParameter makes a watch give each Work its FingerprintAnnotation. Its value is empty, or the Holding of the
	// Works that the reader has.
	HoldingParameter = "holding"
	// FingerprintAnnotation is a hash of all of a Work but its resource version, generation and status.
	FingerprintAnnotation = "flotilla.dev/fingerprint"
	// UnchangedAnnotation is "true" on a bookmark that ends the initial events when they were left out. They would have
	// been the Works that the reader holds, each at generation 1 and with no status.
	UnchangedAnnotation = "flotilla.dev/unchanged"
)

// Holding hashes the fingerprints of a cluster's Works, which it sorts. It is empty if one is, or if there are none.
func Holding(fingerprints []string) string {
	if slices.Sort(fingerprints); len(fingerprints) == 0 || fingerprints[0] == "" {
		return ""
	}
	sum := sha256.New()
	for _, fingerprint := range fingerprints {
		sum.Write([]byte(fingerprint))
	}
	return hex.EncodeToString(sum.Sum(nil))
}
