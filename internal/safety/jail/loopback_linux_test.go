package jail

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cell/dev/celltest"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/proxy"
	"cell/internal/sys/proc"
)

// onePort is a set of rules that opens one port of the host, or none while it is zero.
type onePort struct{ atomic.Uint32 }

func (*onePort) Reach(context.Context, chat.Question, effect.Host, bool) error { return nil }
func (p *onePort) AllowsAddress(a netip.AddrPort) bool {
	return a.Addr().IsLoopback() && uint32(a.Port()) == p.Load()
}

func (p *onePort) LocalPorts() []uint16 {
	return slices.DeleteFunc([]uint16{uint16(p.Load())}, func(port uint16) bool { return port == 0 })
}

// linked is a jail with a gateway, and a server on the host's loopback that no rule opens yet.
type linked struct {
	cage
	gateway *proxy.Gateway
	rules   *onePort
	server  netip.AddrPort
}

func newLinked(t testing.TB, handler http.HandlerFunc) linked {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	l := linked{cage: newCage(t, newWorld(t), Options{Level: Full}), rules: new(onePort)}
	l.server = server.Listener.Addr().(*net.TCPAddr).AddrPort()
	l.gateway = &proxy.Gateway{Rules: l.rules, Auto: func() bool { return true }}
	t.Cleanup(l.gateway.Close)
	return l
}

// open returns a command's link, and the address of its proxy inside the jail.
func (l linked) open() (*proxy.Link, netip.AddrPort) {
	link, err := l.gateway.Open(l.Runner, chat.Question{})
	if err != nil {
		l.t.Fatal(err)
	}
	address := proc.Getenv(link.Apply(proc.Spec{}).Env, "HTTP_PROXY")
	return link, netip.MustParseAddrPort(strings.TrimPrefix(address, "http://"))
}

func (l linked) dialInside(address netip.AddrPort) (net.Conn, error) {
	loopback, err := l.Runner.(proc.Isolated).Loopback()
	if err != nil {
		l.t.Fatal(err)
	}
	return loopback.(proc.PrivateLoopback).Dial(address)
}

func TestLocalPortsFollowTheRules(t *testing.T) {
	t.Parallel()
	l := newLinked(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "from outside") })
	fetch := func(port uint16) string {
		l.rules.Store(uint32(port))
		link, _ := l.open()
		defer link.Close()
		conn, err := l.dialInside(l.server)
		if err != nil {
			return err.Error()
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")
		all, _ := io.ReadAll(conn)
		return string(all)
	}
	celltest.Contains(t, fetch(0), "refused")
	celltest.Contains(t, fetch(l.server.Port()), "from outside")

	helper := l.Runner.(*runner).helper
	_ = helper.process.Kill()
	<-helper.done
	celltest.Contains(t, fetch(l.server.Port()), "from outside")
	celltest.Contains(t, fetch(0), "refused")
}

func TestEachRunningCommandHasItsOwnProxyPort(t *testing.T) {
	t.Parallel()
	l := newLinked(t, nil)
	link, first := l.open()
	_, second := l.open()
	link.Close()
	if _, third := l.open(); first == second || third != first {
		t.Errorf("the proxies were at %s, %s, and after the first command's end %s", first, second, third)
	}
}

func BenchmarkCommandWithProxy(b *testing.B) {
	l := newLinked(b, nil)
	l.Git("init", ".")
	for b.Loop() {
		link, _ := l.open()
		l.works(":")
		link.Close()
	}
}

// The heap is that of client, proxy and server together, and must not follow the size.
func BenchmarkProxy(b *testing.B) {
	for _, way := range []string{"http", "connect"} {
		for _, megabytes := range []int{64, 1024} {
			b.Run(fmt.Sprintf("%s/%dMB", way, megabytes), func(b *testing.B) { download(b, way == "connect", megabytes) })
		}
	}
}

func download(b *testing.B, tunnel bool, megabytes int) {
	block := make([]byte, 1<<20)
	l := newLinked(b, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(megabytes<<20))
		for range megabytes {
			_, _ = w.Write(block)
		}
	})
	l.rules.Store(uint32(l.server.Port()))
	_, door := l.open()
	conn, err := l.dialInside(door)
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	reader := bufio.NewReaderSize(conn, 64<<10)
	ask := func(line string) io.Reader {
		_, _ = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\n\r\n", line, l.server)
		response, err := http.ReadResponse(reader, nil) //nolint:bodyclose // it ends with conn
		if err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(response, err)
		}
		return response.Body
	}
	if tunnel {
		ask("CONNECT " + l.server.String())
	}
	b.SetBytes(int64(megabytes) << 20)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := io.Copy(io.Discard, ask("GET http://"+l.server.String()+"/")); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapSys)/1e6, "heap-MB")
}
