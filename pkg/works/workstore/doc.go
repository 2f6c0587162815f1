// Package workstore keeps the Works that the hub computes, in memory, for its agents and its API.
//
// A Work that the store holds or returns is shared and must never be changed: its manifest shares maps with the
// template and with the Works of other clusters.
package workstore
