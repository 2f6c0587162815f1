// Package leftover decides what happens to a copy that has this hub's label but no Work.
//
// That the hub does not want a copy is no reason to remove it: a hub that was restored from a backup does not know what
// it placed since. It removes only a copy that it has a record of giving up, through a withdrawal that the member
// confirmed or by unjoining the member.
package leftover
