// Package rebalancer passes the requests of WorkloadRebalancers on to bindings, and deletes those that have expired.
package rebalancer
