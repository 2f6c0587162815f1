// Package manifest compares a Work's manifest with a member's copy, and computes what to send to the member. Its
// functions modify no argument, and their results share whatever is unchanged.
package manifest
