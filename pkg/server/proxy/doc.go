// Package proxy serves the subresource clusters/proxy: it forwards requests to a member's API server in the name of
// the hub's caller, so that the member's own authorization decides.
package proxy
