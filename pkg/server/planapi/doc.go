// Package planapi answers Plans.
//
// It trusts nothing that is posted. Each object goes through the API server as a dry run in the caller's name, so a
// plan can make the hub work out only what the caller could make it do.
package planapi
