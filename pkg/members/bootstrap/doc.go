// Package bootstrap gets the agent of a pull member its client certificate from the hub, with a bootstrap token, and
// renews it.
package bootstrap
