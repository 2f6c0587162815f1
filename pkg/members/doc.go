// Package members brings Works to member clusters, and reports what became of them.
//
// The agent applies Works, and monitor runs it while probe finds the member healthy. The hub runs these for a Push
// cluster. For a Pull cluster, pull runs them inside the member, and talks to the hub as protocol defines, with the
// certificate that bootstrap gets. join adds and removes members, and trainer runs a member's training jobs.
//
// The packages below it may import any folder under pkg except controllers, server and controlplane.
package members
