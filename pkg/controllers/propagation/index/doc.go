// Package index holds what the reconciles of different objects share, such as reserved capacity.
//
// An index knows no controller and no API client. It gets an Enqueue function for the objects that a change concerns.
package index
