// Package agentapi is the hub's end of the pull protocol. It serves the subresources that pkg/members/protocol defines,
// after the API server has authorized the request, and validates everything that an agent sends.
package agentapi
