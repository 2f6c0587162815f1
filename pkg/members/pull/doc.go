// Package pull runs a member's agent inside the member, and answers that agent on the hub.
package pull
