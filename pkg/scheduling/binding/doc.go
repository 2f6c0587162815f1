// Package binding computes a binding's spec from its template, its policy and the scheduler's decision, and answers
// questions about a stored binding, such as which clusters should have a copy.
package binding
