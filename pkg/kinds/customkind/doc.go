// Package customkind combines the rules of each kind from its customizations, its registration and its CRD, in that
// order, and tells subscribers when they change. So kinds can come and go while the hub runs.
package customkind
