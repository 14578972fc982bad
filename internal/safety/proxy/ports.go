package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/proc"
)

// A background command's ports are looked up often at first, when a server is likely
// to be starting, and then less and less.
const (
	firstLook   = 50 * time.Millisecond
	slowestLook = time.Second
)

// forward is a listener whose connections are carried across the jail's wall.
type forward struct {
	listener net.Listener
	stop     context.CancelFunc
}

// newForward joins each connection on listener to one from dial, until ctx is done or it is closed.
func newForward(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) *forward {
	ctx, stop := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	carry := func(near net.Conn) {
		defer near.Close()
		if far, err := dial(ctx); err == nil {
			splice(ctx, near, far)
		}
	}
	go func() {
		for {
			near, err := listener.Accept()
			switch {
			case err == nil:
				go carry(near)
			case errors.Is(err, net.ErrClosed):
				return
			default: // out of descriptors, for now
				time.Sleep(firstLook)
			}
		}
	}()
	return &forward{listener, stop}
}

// close frees the port at once.
func (f *forward) close() {
	if f != nil {
		f.stop()
		_ = f.listener.Close()
	}
}

// forwardPorts makes the ports of the host that rules name, and no others, answer inside the jail.
func (l *Link) forwardPorts() {
	if _, private := l.jail.loopback.(proc.PrivateLoopback); !private {
		return
	}
	wanted := l.gateway.Rules.LocalPorts()
	l.jail.dropForwards(wanted)
	for _, port := range wanted {
		if err := l.jail.forward(port); err != nil {
			l.note(fmt.Sprintf("localhost:%d is not the host's, since that port is taken inside the jail", port))
		}
	}
}

func (j *jailSide) dropForwards(but []uint16) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for port, f := range j.forwards {
		if !slices.Contains(but, port) {
			f.close()
			delete(j.forwards, port)
		}
	}
}

func (j *jailSide) isForwarded(port uint16) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.forwards[port] != nil
}

func (j *jailSide) forward(port uint16) error {
	if j.isForwarded(port) {
		return nil
	}
	listener, err := j.loopback.Listen(port)
	if err != nil && j.isForwarded(port) {
		return nil // another command got there first
	} else if err != nil {
		return err
	}
	dialer := Dialer{Allows: j.dialer.Allows, Resolve: func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{loopback4(), netip.IPv6Loopback()}, nil
	}}
	f := newForward(j.lifetime, listener, func(ctx context.Context) (net.Conn, error) {
		return dialer.Connect(ctx, effect.Host{Name: "localhost", Port: port})
	})
	j.mu.Lock()
	defer j.mu.Unlock()
	j.forwards[port] = f
	return nil
}

func loopback4() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

// Publish makes the ports that a background command listens on appear on the host's
// loopback, for as long as it runs and the mode is auto.
func (l *Link) Publish(name string, process proc.Process) {
	if l == nil || !l.gateway.Auto() {
		return
	}
	loopback, private := l.jail.loopback.(proc.PrivateLoopback)
	if !private {
		return
	}
	p := publisher{link: l, name: name, loopback: loopback, ports: map[uint16]*publishedPort{}}
	done := l.begin()
	go func() {
		defer done()
		defer p.update(nil)
		for wait := firstLook; ; wait = min(wait+wait/8, slowestLook) {
			select {
			case <-l.running.Done():
				return
			case <-time.After(wait):
			}
			addresses, err := loopback.Listening(process)
			if err != nil || !l.gateway.Auto() {
				addresses = nil
			}
			p.update(addresses)
		}
	}()
}

// publisher keeps the host's loopback in step with what one command listens on.
type publisher struct {
	link     *Link
	name     string // the command's
	loopback proc.PrivateLoopback
	ports    map[uint16]*publishedPort
}

type publishedPort struct {
	inside  netip.AddrPort
	forward *forward // nil while the host's port cannot be had
	said    string
}

func (p publisher) update(listening []netip.AddrPort) {
	for port, published := range p.ports {
		if !slices.Contains(listening, published.inside) {
			published.forward.close()
			delete(p.ports, port)
		}
	}
	for _, inside := range listening {
		if p.ports[inside.Port()] == nil {
			p.ports[inside.Port()] = &publishedPort{inside: inside}
		}
	}
	for _, published := range p.ports {
		if published.forward == nil {
			p.open(published)
		}
	}
}

func (p publisher) open(published *publishedPort) {
	port := published.inside.Port()
	listener, err := p.listen(port)
	news := fmt.Sprintf("%s listens on port %d, ", p.name, port)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		news += "but that port is taken on this machine, so it answers only inside the jail"
	case err != nil:
		news += "but answers only inside the jail: " + err.Error()
	default:
		news += fmt.Sprintf("which is now open on this machine at 127.0.0.1:%d", port)
		published.forward = newForward(p.link.running, listener, func(context.Context) (net.Conn, error) {
			return p.loopback.Dial(published.inside)
		})
	}
	if news != published.said {
		published.said = news
		p.link.note(news)
		// Not under the call's name, since the call has ended.
		source := p.link.about.Source
		source.Call = ""
		p.link.gateway.Sink(chat.Event{Source: source, What: chat.Info{Warning: err != nil, Text: news}})
	}
}

func (p publisher) listen(port uint16) (net.Listener, error) {
	if p.link.jail.isForwarded(port) { // a connection would go round in a circle
		return nil, fmt.Errorf("the rule net:localhost:%d keeps that port for the host's own server", port)
	}
	return net.Listen("tcp4", netip.AddrPortFrom(loopback4(), port).String())
}
