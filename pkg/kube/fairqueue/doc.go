// Package fairqueue is a work queue that shares a controller's workers fairly among namespaces.
package fairqueue
