// Package templates watches the hub's objects of whichever kinds are in use, as those kinds come and go.
package templates
