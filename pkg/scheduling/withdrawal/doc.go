// Package withdrawal maintains the entries of a Withdrawal: which copies members have to remove, and when that is done.
package withdrawal
