// Package prune lists the copies that members keep although they are no longer wanted there, and deletes them on request.
package prune
