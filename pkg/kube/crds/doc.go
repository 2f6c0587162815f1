// Package crds installs CRDs, and distinguishes those that Flotilla installed from anyone else's.
package crds
