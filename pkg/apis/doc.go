// Package apis registers the federation's kinds. The packages below it hold the API types, and the names and keys of
// objects.
//
// Only the versioned packages of apps, cluster, config, flotilla, policy and work are a supported Go API. Nothing here
// imports another folder under pkg.
package apis
