// Package controllers holds the hub's control loops. They watch the hub, call the decisions in kinds, queueing,
// scheduling and works, and write the results.
//
// The packages below it may import any folder under pkg except server and controlplane.
package controllers
