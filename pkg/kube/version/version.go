package version

import "runtime/debug"

// Own returns the tag or commit that the Go toolchain recorded.
func Own() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "(unknown)"
}
