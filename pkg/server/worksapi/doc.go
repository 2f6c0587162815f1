// Package worksapi serves the hub's computed Works from memory, as works.work.karmada.io: get, list, watch and writes of
// the status.
package worksapi
