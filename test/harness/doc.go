// Package harness is what the Ginkgo suites share: it runs the project's programs, builds the objects that specs
// apply, and writes and observes them. Its functions fail the running spec instead of returning errors, except for
// those that are meant for Eventually and Consistently.
package harness
