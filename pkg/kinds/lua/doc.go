// Package lua runs users' Lua functions on JSON values, within limits on time and memory. A script reaches no file, no
// network and nothing that an earlier call left behind.
package lua
