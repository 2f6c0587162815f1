// Package leader elects, among hubs that share an etcd, the one that runs the controllers. It fences a former leader,
// and forwards to the leader the requests that only it can answer. Agents and training controllers use the same
// election on their member.
package leader
