// Package inert decides which objects are stored on the hub but must not take effect there, although it is a real API
// server: those that a policy has claimed, and those that refer to a Service which only members have.
package inert
