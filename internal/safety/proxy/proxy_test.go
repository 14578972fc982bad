package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate"
)

var errNotDialled = errors.New("this dialer dials nothing")

// paperDialer resolves every name to the given addresses, and only records what it would dial.
func paperDialer(rules []string, addresses ...string) (d *Dialer, events chan string) {
	events = make(chan string, 16)
	return &Dialer{
		Allows: gate.Policy{Allow: rules}.AllowsAddress,
		Resolve: func(_ context.Context, name string) (ips []netip.Addr, _ error) {
			events <- "resolve " + name
			for _, address := range addresses {
				ips = append(ips, netip.MustParseAddr(address))
			}
			return ips, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			events <- "dial " + address
			return nil, errNotDialled
		},
	}, events
}

// eachWay tries a host by a tunnel and by a request, and checks what each did.
func eachWay(t *testing.T, d *Dialer, events chan string, host effect.Host, refused bool, want ...string) {
	t.Helper()
	for _, tunnel := range []bool{true, false} {
		var err error
		if tunnel {
			_, err = d.Connect(t.Context(), host)
		} else {
			request := httptest.NewRequest(http.MethodGet, "http://"+host.String(), nil)
			_, err = d.Transport().RoundTrip(request) //nolint:bodyclose // every dial fails
		}
		var got []string
		for len(events) > 0 {
			got = append(got, <-events)
		}
		_, guarded := errors.AsType[*AddressError](err)
		if guarded != refused || errors.Is(err, errNotDialled) == refused || !slices.Equal(got, want) {
			t.Errorf("%s, tunnel %t: did %q, want %q: %v", host, tunnel, got, want, err)
		}
	}
}

func TestOnlyACheckedAddressIsDialled(t *testing.T) {
	host := effect.Host{Name: "a.test", Port: 80}
	for _, address := range []string{
		"127.0.0.1", "::1", "0.0.0.0", "10.0.0.7", "192.168.1.1", "169.254.1.1", "fe80::1", "fd00::1", "::ffff:10.0.0.7",
	} {
		d, events := paperDialer([]string{"net:a.test"}, address)
		eachWay(t, d, events, host, true, "resolve a.test")
		d, events = paperDialer(nil, address, "203.0.113.1", "203.0.113.2")
		eachWay(t, d, events, host, false, "resolve a.test", "dial 203.0.113.1:80", "dial 203.0.113.2:80")
	}
	d, events := paperDialer([]string{"net:10.0.0.7:80"}, "10.0.0.7")
	eachWay(t, d, events, host, false, "resolve a.test", "dial 10.0.0.7:80")
	eachWay(t, d, events, effect.Host{Name: "a.test", Port: 22}, true, "resolve a.test")
}

func TestTheUsersProxyGetsNamesUnresolved(t *testing.T) {
	d, events := paperDialer(nil, "10.0.0.7")
	d.Environ = []string{"http_proxy=127.0.0.1:3128", "HTTPS_PROXY=http://127.0.0.1:3128", "NO_PROXY=near.test"}
	eachWay(t, d, events, effect.Host{Name: "a.test", Port: 80}, false, "dial 127.0.0.1:3128")
	eachWay(t, d, events, effect.Host{Name: "near.test", Port: 80}, true, "resolve near.test")
	eachWay(t, d, events, effect.Host{Name: "10.0.0.7", Port: 80}, true)
	eachWay(t, d, events, effect.Host{Name: "127.0.0.1", Port: 3128}, true)
}

// onlyGood admits one name.
type onlyGood struct{}

func (onlyGood) failed(effect.Host, error) {}
func (onlyGood) admit(host effect.Host) error {
	if host.Name != "good.test" {
		return errors.New("it needs " + gate.HostRule(host))
	}
	return nil
}

func TestEachRequestOnAConnectionIsJudged(t *testing.T) {
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.Host, r.RequestURI, len(r.Header))
	}))
	defer origin.Close()
	d, _ := paperDialer(nil, "203.0.113.1")
	d.Dial = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", origin.Listener.Addr().String())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	serve(t.Context(), listener, d, onlyGood{})
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	reader := bufio.NewReader(conn)
	const rest = " HTTP/1.1\r\nHost: other.test\r\n\r\n"
	for _, c := range [][2]string{
		{"GET http://good.test/a%2Fb?c;d", "200 good.test/a%2Fb?c;d0"},
		{"GET http://bad.test/", "403 cell: it needs net:bad.test"},
		{"GET http://good.test@bad.test:81/", "403 cell: it needs net:bad.test:81"},
		{"CONNECT bad.test:443", "403 cell: it needs net:bad.test"},
		{"CONNECT good.test", "400"},
		{"GET http://2130706433/", "400"},
		{"GET /", "400"},
		{"GET http://good.test/", "200"},
	} {
		_, _ = io.WriteString(conn, c[0]+rest)
		response, err := http.ReadResponse(reader, nil)
		if err != nil {
			t.Fatal(c[0], err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if got := fmt.Sprintf("%d %s", response.StatusCode, body); !strings.HasPrefix(got, c[1]) {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}

	// What is sent ahead of the tunnel's opening goes through it.
	_, _ = io.WriteString(conn, "CONNECT good.test:443"+rest+"GET /early HTTP/1.0\r\n\r\n")
	all, _ := io.ReadAll(reader)
	celltest.Contains(t, string(all), "200 Connection established", "/early")
}
