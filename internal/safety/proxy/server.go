package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"

	"cell/internal/safety/effect"
)

// judge decides on the hosts that a proxy's clients ask for.
type judge interface {
	// admit returns nil if the host may be connected to. It may wait for a person.
	admit(effect.Host) error
	// failed is told why a connection to an admitted host was not made.
	failed(effect.Host, error)
}

// server is an HTTP and CONNECT proxy. It judges every request, also on a connection that is kept alive.
type server struct {
	lifetime  context.Context
	dialer    *Dialer
	transport *http.Transport
	judge     judge
}

// serve answers on listener until ctx is done, and then closes it and all its connections.
func serve(ctx context.Context, listener net.Listener, dialer *Dialer, j judge) {
	s := &server{lifetime: ctx, dialer: dialer, transport: dialer.Transport(), judge: j}
	s.transport.DisableCompression = true // a body goes on as it came
	front := &http.Server{Handler: s, MaxHeaderBytes: maxHeader, ErrorLog: silent()}
	context.AfterFunc(ctx, func() {
		_ = front.Close()
		s.transport.CloseIdleConnections()
	})
	go func() { _ = front.Serve(listener) }()
}

// silent keeps net/http's own complaints off the terminal.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tunnel := r.Method == http.MethodConnect
	if !tunnel && r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		http.Error(w, "cell: this is a proxy: ask for a whole http or https URL, or use CONNECT", http.StatusBadRequest)
		return
	}
	host, err := HostOf(r.URL)
	if err != nil {
		http.Error(w, "cell: "+err.Error(), http.StatusBadRequest)
		return
	}
	if err := s.judge.admit(host); err != nil {
		http.Error(w, "cell: "+err.Error(), http.StatusForbidden)
		return
	}
	if tunnel {
		s.tunnel(w, host)
	} else {
		s.forward(w, r, host)
	}
}

func (s *server) forward(w http.ResponseWriter, r *http.Request, host effect.Host) {
	relay := httputil.ReverseProxy{
		Transport: s.transport, ErrorLog: silent(),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Host = host.String()         // in the spelling that was judged
			p.Out.URL.RawQuery = p.In.URL.RawQuery // which ReverseProxy would tidy
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() != nil {
				panic(http.ErrAbortHandler) // the client has hung up, which is no failure of the host's
			}
			s.fail(w, host, err)
		},
	}
	relay.ServeHTTP(w, r)
}

func (s *server) tunnel(w http.ResponseWriter, host effect.Host) {
	far, err := s.dialer.Connect(s.lifetime, host)
	if err != nil {
		s.fail(w, host, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		splice(s.lifetime, withBuffered(near, buffered.Reader), far)
	}
}

func (s *server) fail(w http.ResponseWriter, host effect.Host, err error) {
	status := http.StatusBadGateway
	if guarded, ok := errors.AsType[*AddressError](err); ok {
		status, err = http.StatusForbidden, guarded
	}
	s.judge.failed(host, err)
	http.Error(w, "cell: "+err.Error(), status)
}
