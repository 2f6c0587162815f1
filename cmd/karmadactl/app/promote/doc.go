// Package promote puts an object that runs on a member under the hub's control, without disturbing it.
package promote
