// Package training rejects training jobs that could not run.
package training
