// Package clustertable merges the responses of several clusters, and marks each row and object with the cluster that it
// came from.
package clustertable
