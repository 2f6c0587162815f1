// Package conversion turns the queue's kinds from v1beta1 into v1beta2 and back, inside the hub's API server.
package conversion
