// Package protoclient is a dynamic client that reads built-in kinds as protobuf, which costs less to decode than JSON.
package protoclient
