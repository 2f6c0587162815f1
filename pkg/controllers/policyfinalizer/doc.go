// Package policyfinalizer lets a deleted propagation policy go once no binding carries its claim.
package policyfinalizer
