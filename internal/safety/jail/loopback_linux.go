package jail

import (
	"context"
	"net"
	"net/netip"
	"os"
	"time"

	"cell/internal/sys/proc"
)

// A socket stays in the network namespace where it was made. So the helper makes
// sockets on the jail's loopback and hands them to cell, which needs no other way in.

// dialTime bounds the wait for a server in the jail whose queue is full.
const dialTime = 30 * time.Second

// socketRequest asks for a listener on an address, or for a connection to it.
type socketRequest struct {
	Listen  bool
	Address netip.AddrPort
}

// Loopback is nil under Landlock alone. Landlock can allow a port but not an address,
// so opening the proxy's port would open that port of every host.
func (r *runner) Loopback() (proc.Loopback, error) {
	if r.network || r.level != Full {
		return nil, nil
	}
	r.mu.Lock()
	last, closed := r.helper, r.closed
	r.mu.Unlock()
	if last != nil && !closed && last.answers() {
		return last, nil
	}
	return r.running(r.plan(), last)
}

func (h *helperProcess) answers() bool {
	_, err := h.ask(request{Ping: true})
	return err == nil
}

func (h *helperProcess) Listen(port uint16) (net.Listener, error) {
	address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
	socket, err := h.socket(socketRequest{Listen: true, Address: address})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileListener(socket)
}

func (h *helperProcess) Dial(address netip.AddrPort) (net.Conn, error) {
	socket, err := h.socket(socketRequest{Address: address})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileConn(socket)
}

func (h *helperProcess) Listening(p proc.Process) ([]netip.AddrPort, error) {
	command, ok := p.(*process)
	if !ok || command.helper != h {
		return nil, errHelperGone
	}
	found, err := h.ask(request{Listening: command.id})
	return found.Addresses, err
}

func (h *helperProcess) socket(r socketRequest) (*os.File, error) {
	files, err := fetch(h.control, request{Socket: &r})
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

func (r socketRequest) open() (*os.File, error) {
	if r.Listen {
		var config net.ListenConfig
		config.SetMultipathTCP(false)
		listener, err := config.Listen(context.Background(), "tcp4", r.Address.String())
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		return listener.(*net.TCPListener).File()
	}
	conn, err := net.DialTimeout("tcp", r.Address.String(), dialTime)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*net.TCPConn).File()
}
