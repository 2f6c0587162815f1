package object

import (
	"cmp"
	"strings"
)

// Compare orders keys by namespace, kind and name.
func Compare(a, b Key) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Kind, b.Kind),
		strings.Compare(a.Group, b.Group), strings.Compare(a.Name, b.Name))
}
