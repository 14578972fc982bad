package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"cell/internal/safety/effect"
	"cell/internal/sys/proc"
)

// maxHeader bounds the head of a request, or of a proxy's answer.
const maxHeader = 1 << 20

func (d *Dialer) settings() *httpproxy.Config {
	get := func(upper, lower string) string {
		return cmp.Or(proc.Getenv(d.Environ, upper), proc.Getenv(d.Environ, lower))
	}
	return &httpproxy.Config{
		HTTPProxy: get("HTTP_PROXY", "http_proxy"), HTTPSProxy: get("HTTPS_PROXY", "https_proxy"),
		NoProxy: get("NO_PROXY", "no_proxy"),
	}
}

// upstreamFor returns the user's own proxy for a host, or nil. A host that is an
// address is checked here, since cell will not be the one to dial it.
func (d *Dialer) upstreamFor(scheme string, host effect.Host) (*url.URL, error) {
	if ip, err := netip.ParseAddr(host.Name); err == nil {
		address := netip.AddrPortFrom(ip, host.Port)
		if !d.Allows(address) {
			return nil, &AddressError{host, address}
		}
	}
	return d.settings().ProxyFunc()(&url.URL{Scheme: scheme, Host: host.String()})
}

// isUpstream reports whether host is one of the user's own proxies, which need no rule.
func (d *Dialer) isUpstream(host effect.Host) bool {
	settings := d.settings()
	settings.NoProxy = ""
	return slices.ContainsFunc([]string{"http", "https"}, func(scheme string) bool {
		upstream, _ := settings.ProxyFunc()(&url.URL{Scheme: scheme, Host: "any.invalid"})
		if upstream == nil {
			return false
		}
		found, err := HostOf(upstream)
		return err == nil && found == host
	})
}

// tunnel has the user's proxy connect to host.
func (d *Dialer) tunnel(ctx context.Context, upstream *url.URL, host effect.Host) (net.Conn, error) {
	at, err := HostOf(upstream)
	if err != nil {
		return nil, err
	}
	raw, err := d.dial(ctx, at.String())
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	defer stop()
	conn := raw
	switch upstream.Scheme {
	case "socks5", "socks5h":
		err = askSOCKS(conn, upstream, host)
	case "https":
		conn = tls.Client(raw, &tls.Config{ServerName: at.Name})
		fallthrough
	default:
		conn, err = askCONNECT(conn, upstream.User, host)
	}
	if err != nil {
		_ = raw.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return conn, nil
}

func askCONNECT(conn net.Conn, user *url.Userinfo, host effect.Host) (net.Conn, error) {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: host.String()}, Host: host.String(), Header: http.Header{},
	}
	if user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(io.LimitReader(conn, maxHeader))
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return withBuffered(conn, reader), nil
}

func askSOCKS(conn net.Conn, upstream *url.URL, host effect.Host) error {
	client, err := socks.FromURL(upstream, dialled{conn})
	if err == nil {
		_, err = client.Dial("tcp", host.String())
	}
	return err
}

// dialled hands a SOCKS client the connection that is already made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }
