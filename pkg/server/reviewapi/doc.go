// Package reviewapi serves the group review.flotilla.dev.
//
// It does not use the API server's create handler. That one gives bodies to admission webhooks and the audit log, and
// a question may carry Secrets.
package reviewapi
