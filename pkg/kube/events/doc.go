// Package events records Events, and leaves out routine ones unless they were asked for, since each costs a write.
package events
