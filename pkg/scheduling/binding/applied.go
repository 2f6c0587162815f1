package binding

import (
	"crypto/sha256"
	"fmt"
)

// maxAppliedBytes leaves room for the binding's other annotations, which together may take 256 KiB.
const maxAppliedBytes = 96 << 10

// appliedForm returns what a binding's annotation holds for an encoded placement: that text or, if it is long, a
// digest. Any edit of a long one then counts as a change. A text that is stored already stays.
func appliedForm(encoded []byte, stored string) string {
	if len(encoded) <= maxAppliedBytes || string(encoded) == stored {
		return string(encoded)
	}
	return fmt.Sprintf(`"sha256:%x"`, sha256.Sum256(encoded))
}
