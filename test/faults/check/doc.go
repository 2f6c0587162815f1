// Package check verifies what the fault test has recorded. Each function takes values and returns the violations in
// them, one sentence each. It shares no code with the product.
package check
