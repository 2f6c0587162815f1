// Package quota computes the usage of bindings, and keeps each namespace within its FederatedResourceQuotas.
package quota
