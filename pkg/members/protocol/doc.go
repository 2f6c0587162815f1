// Package protocol defines what a pull agent and its hub exchange besides Works: the subresources, their request and
// response bodies, and the agent's permissions. pkg/members/pull is the client, and pkg/server/agentapi the server.
//
// A hub serves the agents of its own release and of the one before. An agent needs a hub of its own release or a later
// one, so hubs are upgraded first.
package protocol
