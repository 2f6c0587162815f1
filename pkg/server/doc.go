// Package server holds what the hub adds to its API server: admission, conversion, default roles and its own endpoints.
//
// The packages below it may import any folder under pkg except controlplane. Only cmd/flotilla imports them.
package server
