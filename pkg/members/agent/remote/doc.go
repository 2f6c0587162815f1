// Package remote is an agent's access to its cluster: which kinds it serves, requests with deadlines, and a watched
// view of the copies that one hub has placed there.
package remote
