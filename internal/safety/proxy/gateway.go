package proxy

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/proc"
)

// Rules say what jailed commands may reach.
type Rules interface {
	// Reach returns nil if the host may be connected to. It may wait for a person,
	// but asks nobody once ctx is done.
	Reach(ctx context.Context, about chat.Question, host effect.Host, byCommand bool) error
	AllowsAddress(netip.AddrPort) bool
	// LocalPorts are the ports of the host's loopback that are open to commands.
	LocalPorts() []uint16
}

// Gateway is the way in and out of one agent's jail. It opens nothing until the first command.
type Gateway struct {
	Rules   Rules
	Environ []string    // the user's, for their own proxy
	Auto    func() bool // reports whether the mode is auto
	Sink    chat.Sink

	mu     sync.Mutex
	jail   *jailSide
	closed bool
}

// jailSide is what a gateway has opened on one loopback.
type jailSide struct {
	loopback proc.Loopback
	dialer   *Dialer
	lifetime context.Context
	close    context.CancelFunc

	mu       sync.Mutex
	doors    []*door
	forwards map[uint16]*forward
}

// door is a proxy on a port of its own. It is lent to one command at a time, which
// is how a connection is known to be that command's. It stays open in between, so
// that a daemon which a command left behind still reaches what is already allowed.
type door struct {
	port uint16
	link atomic.Pointer[Link] // of the command that has it, or had it last
}

func (d *door) admit(host effect.Host) error       { return d.link.Load().admit(host) }
func (d *door) failed(host effect.Host, err error) { d.link.Load().failed(host, err) }

// Open links a command that runner is about to start, and about names its call.
// The link is nil, which does nothing, if the runner has no loopback to put a proxy on.
func (g *Gateway) Open(runner proc.Runner, about chat.Question) (*Link, error) {
	isolated, ok := runner.(proc.Isolated)
	if g == nil || !ok {
		return nil, nil
	}
	loopback, err := isolated.Loopback()
	if err != nil || loopback == nil {
		return nil, err
	}
	link := newLink(g, g.sideOf(loopback), about)
	link.forwardPorts() // first, so that no new door takes one of them
	if err := link.jail.lend(link); err != nil {
		link.Close()
		return nil, fmt.Errorf("open the jail's proxy: %w", err)
	}
	return link, nil
}

func (g *Gateway) sideOf(loopback proc.Loopback) *jailSide {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.jail != nil && g.jail.loopback == loopback {
		return g.jail
	}
	if g.jail != nil {
		g.jail.close()
	}
	g.jail = &jailSide{
		loopback: loopback, forwards: map[uint16]*forward{},
		dialer: &Dialer{Environ: g.Environ, Allows: g.Rules.AllowsAddress},
	}
	g.jail.lifetime, g.jail.close = context.WithCancel(context.Background())
	if g.closed {
		g.jail.close()
	}
	return g.jail
}

// Close ends every listener and connection.
func (g *Gateway) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	if g.jail != nil {
		g.jail.close()
	}
}

// lend gives link the first free door, so that commands mostly see the same
// variables, which build caches go by.
func (j *jailSide) lend(link *Link) error {
	j.mu.Lock()
	free := slices.IndexFunc(j.doors, func(d *door) bool { return d.link.Load().running.Err() != nil })
	if free >= 0 {
		link.port = j.doors[free].port
		j.doors[free].link.Store(link)
	}
	j.mu.Unlock()
	if free >= 0 {
		return nil
	}

	listener, err := j.loopback.Listen(0)
	if err != nil {
		return err
	}
	link.port = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	d := &door{port: link.port}
	d.link.Store(link)
	serve(j.lifetime, listener, j.dialer, d)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.doors = append(j.doors, d)
	return nil
}
