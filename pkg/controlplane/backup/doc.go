// Package backup writes a hub's objects and keys to one archive, and makes a data folder from it.
//
// An archive is a gzipped tar: the manifest, the files that it lists, and their checksums as sha256sum writes them.
// That order lets it be written and read as a stream, with no space on disk.
package backup
