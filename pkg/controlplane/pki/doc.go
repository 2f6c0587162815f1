// Package pki is a control plane's own certificate authority. Every key that it makes is ECDSA P-256.
package pki
