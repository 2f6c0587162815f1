// Package helmreplicaset gives each Deployment that Helm manages a ReplicaSet on the hub. Helm 3, and Helm 4 with
// --wait=legacy, read that to tell whether the Deployment is ready. It makes no pods and never reaches a member.
package helmreplicaset
