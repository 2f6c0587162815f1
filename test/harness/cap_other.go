//go:build !linux

package harness

import (
	"time"

	"github.com/onsi/ginkgo/v2"
)

// Cap skips the spec, since only Linux can limit another process.
func (*Process) Cap(uint64, time.Duration) { ginkgo.Skip("needs Linux to cap a process") }
