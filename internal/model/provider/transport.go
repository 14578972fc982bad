package provider

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// client returns the HTTP client for a provider's proxy setting. Providers that
// have the same setting share their connections.
func (pool *Pool) client(proxy string) (*http.Client, error) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if c, ok := pool.clients[proxy]; ok {
		return c, nil
	}
	choose, err := proxyChooser(proxy, pool.getenv)
	if err != nil {
		return nil, err
	}
	c := &http.Client{
		CheckRedirect: checkRedirect,
		Transport: &http.Transport{
			Proxy: func(r *http.Request) (*url.URL, error) {
				if isLoopback(strings.ToLower(r.URL.Hostname())) {
					return nil, nil
				}
				return choose(r.URL)
			},
			DialContext:         dial,
			TLSHandshakeTimeout: 20 * time.Second,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute}, // finds a connection that died in sleep
			MaxIdleConnsPerHost: 128,                                             // one for each agent of a team
			IdleConnTimeout:     90 * time.Second,
		},
	}
	pool.clients[proxy] = c
	return c, nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return writevConn{conn}, nil
}

// writevConn sends a request's pieces with one writev. net/http would copy the whole
// conversation through a 32 KiB buffer at every round.
type writevConn struct{ net.Conn }

func (c writevConn) ReadFrom(r io.Reader) (int64, error) {
	// The limit is the request's Content-Length, which is the body's whole length.
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(io.WriterTo); ok {
			return body.WriteTo(c.Conn)
		}
	}
	return io.Copy(c.Conn, r)
}

func proxyChooser(proxy string, getenv func(string) string) (func(*url.URL) (*url.URL, error), error) {
	if proxy != "" {
		u, err := ParseProxy(proxy)
		return func(*url.URL) (*url.URL, error) { return u, nil }, err
	}
	either := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	usual := httpproxy.Config{
		HTTPProxy:  cmp.Or(either("HTTP_PROXY"), either("ALL_PROXY")),
		HTTPSProxy: cmp.Or(either("HTTPS_PROXY"), either("ALL_PROXY")),
		NoProxy:    either("NO_PROXY"),
	}
	return usual.ProxyFunc(), nil
}

// checkRedirect removes every header that could hold a key when a redirect leads to
// another host. net/http removes only a few, such as Authorization, and keeps even
// those for subdomains and other ports.
func checkRedirect(r *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("stopped after 10 redirects")
	}
	if sameHost(via[0].URL.String(), r.URL.String()) {
		return nil
	}
	for name := range r.Header {
		switch name {
		case "Accept", "Content-Type", "User-Agent", "Anthropic-Version":
		default:
			delete(r.Header, name)
		}
	}
	return nil
}
