//go:build modules

// Package hack is never built. It keeps a module in go.mod that nothing else imports.
package hack

// k8s.io/kubernetes requires this at v0.0.0, which does not exist, so `go list -m all` fails unless we require a real
// version. A replace or exclude directive would do too, but `go install` rejects both.
import _ "k8s.io/sample-apiserver/pkg/apis/wardle"
