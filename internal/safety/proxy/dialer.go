// Package proxy carries connections to the hosts that rules allow.
//
// A [Dialer] makes a connection to a name that the gate has passed, and guards the
// addresses behind that name. A [Gateway] puts an HTTP and CONNECT proxy on a jail's
// loopback, which is a jailed command's only way out, and joins single ports of that
// loopback to the host's.
package proxy

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"cell/internal/safety/effect"
)

const (
	connectTime = 30 * time.Second
	// headStart is how long one address of a name is tried alone, before the next joins in.
	headStart = 300 * time.Millisecond
)

// Dialer connects to hosts whose names have been allowed. It goes through the user's own
// proxy if there is one, which then resolves the name. Otherwise it resolves the name
// once and dials only an address that it has checked.
type Dialer struct {
	Environ []string // for HTTP_PROXY, HTTPS_PROXY and NO_PROXY
	Allows  func(netip.AddrPort) bool
	// Resolve and Dial are the system's if nil.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// AddressError says that a host leads only to addresses that may not be dialled.
type AddressError struct {
	Host    effect.Host
	Address netip.AddrPort
}

func (e *AddressError) Error() string {
	if effect.IsPublic(e.Address.Addr()) {
		return fmt.Sprintf("refused: %s is at %s, which a deny rule of the user's forbids", e.Host, e.Address.Addr())
	}
	return fmt.Sprintf("refused: %s is at %s, on this machine or its private network. "+
		"The user can allow that with the rule net:%s", e.Host, e.Address.Addr(), e.Address)
}

// HostOf returns the host that a URL leads to.
func HostOf(u *url.URL) (effect.Host, error) {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[u.Scheme]
	}
	return parseHost(net.JoinHostPort(u.Hostname(), port))
}

func parseHost(address string) (effect.Host, error) {
	name, port, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return effect.Host{}, fmt.Errorf("%.80q is not a host and a port", address)
	}
	return effect.NewHost(name, uint16(number))
}

// Transport returns a new transport that connects as [Dialer.Connect] does.
func (d *Dialer) Transport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			host, err := HostOf(r.URL)
			if err != nil {
				return nil, err
			}
			upstream, err := d.upstreamFor(r.URL.Scheme, host)
			if err == nil && upstream == nil && d.isUpstream(host) {
				// DialContext cannot tell this request from one that goes through the user's proxy.
				_, err = d.addresses(r.Context(), host)
			}
			return upstream, err
		},
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			host, err := parseHost(address)
			if err != nil {
				return nil, err
			}
			ctx, cancel := context.WithTimeout(ctx, connectTime)
			defer cancel()
			if d.isUpstream(host) {
				return d.dial(ctx, address)
			}
			return d.direct(ctx, host)
		},
		ForceAttemptHTTP2: true, TLSHandshakeTimeout: connectTime,
		MaxIdleConnsPerHost: 16, MaxIdleConns: 64, IdleConnTimeout: time.Minute,
	}
}

// Connect opens a TCP connection to a host.
func (d *Dialer) Connect(ctx context.Context, host effect.Host) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	scheme := "https"
	if host.Port == 80 {
		scheme = "http"
	}
	upstream, err := d.upstreamFor(scheme, host)
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return d.direct(ctx, host)
	}
	conn, err := d.tunnel(ctx, upstream, host)
	if err != nil {
		return nil, fmt.Errorf("connect to %s through the proxy %s: %w", host, upstream.Host, err)
	}
	return conn, nil
}

// addresses returns those of a host's addresses that may be dialled: at least one, or an error.
func (d *Dialer) addresses(ctx context.Context, host effect.Host) ([]netip.AddrPort, error) {
	ips, err := d.resolve(ctx, host.Name)
	if err != nil {
		return nil, err
	}
	if len(ips) == 0 {
		return nil, fmt.Errorf("%s has no address", host.Name)
	}
	var all []netip.AddrPort
	for _, ip := range ips {
		all = append(all, netip.AddrPortFrom(ip.Unmap(), host.Port))
	}
	first := all[0]
	allowed := slices.DeleteFunc(all, func(address netip.AddrPort) bool { return !d.Allows(address) })
	if len(allowed) == 0 {
		return nil, &AddressError{host, first}
	}
	return allowed, nil
}

func (d *Dialer) direct(ctx context.Context, host effect.Host) (net.Conn, error) {
	addresses, err := d.addresses(ctx, host)
	if err != nil {
		return nil, err
	}
	return d.dialFirst(ctx, addresses)
}

// dialFirst returns the first connection that is made, so that one dead address, as
// on a network with broken IPv6, does not hold up the others.
func (d *Dialer) dialFirst(ctx context.Context, addresses []netip.AddrPort) (_ net.Conn, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	made, failed, over := make(chan net.Conn), make(chan error, len(addresses)), make(chan struct{})
	defer close(over)
	try := func(address netip.AddrPort) {
		conn, err := d.dial(ctx, address.String())
		if err != nil {
			failed <- err
			return
		}
		select {
		case made <- conn:
		case <-over:
			_ = conn.Close()
		}
	}
	for started, ended := 0, 0; ended < len(addresses); {
		if started < len(addresses) {
			go try(addresses[started])
			started++
		}
		select {
		case conn := <-made:
			return conn, nil
		case err = <-failed:
			ended++
		case <-time.After(headStart):
		}
	}
	return nil, err
}

func (d *Dialer) resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{ip}, nil
	}
	if d.Resolve != nil {
		return d.Resolve(ctx, name)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

func (d *Dialer) dial(ctx context.Context, address string) (net.Conn, error) {
	if d.Dial != nil {
		return d.Dial(ctx, "tcp", address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}
