// Package logs keeps the log of a program that embeds Kubernetes readable.
package logs
