//go:build !linux

package jail

// HasUnixSockets reports whether jailed commands may make Unix sockets.
func HasUnixSockets() bool { return false }
