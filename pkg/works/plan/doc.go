// Package plan tells the difference between the Works that members have and those that they would have.
package plan
