// Package podsecurity compares the Pod Security level of a namespace on the hub with that on a member.
package podsecurity
