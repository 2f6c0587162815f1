// Package why prints an Explanation for a person.
package why
