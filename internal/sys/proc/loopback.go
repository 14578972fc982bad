package proc

import (
	"net"
	"net/netip"
)

// Isolated is a [Runner] whose commands may be cut off from the network.
type Isolated interface {
	// Loopback returns the loopback that the next command will have. It is nil if commands
	// have the whole network, or not even a loopback. It is a new value if the jail was rebuilt.
	Loopback() (Loopback, error)
}

// Loopback is the loopback of a jail, reached from outside it.
type Loopback interface {
	// Listen listens on 127.0.0.1. Port zero is any free one.
	Listen(port uint16) (net.Listener, error)
}

// PrivateLoopback is a [Loopback] that is not the host's.
type PrivateLoopback interface {
	Loopback
	Dial(netip.AddrPort) (net.Conn, error)
	// Listening returns the TCP addresses on which a command, or what it started, listens.
	Listening(Process) ([]netip.AddrPort, error)
}
