// Package sandbox is the program `flotilla sandbox`: a hub and its members on
// loopback, each a child process that a test can pause or kill.
package sandbox
