package mcp

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"cell/internal/state/config"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func dialHTTP(s config.MCPServer) (*link, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New(`its "url" must start with http:// or https:// and a host`)
	}
	r := &remote{origin: u, headers: s.Headers, base: &http.Transport{Proxy: http.ProxyFromEnvironment}}
	return &link{
		transport: &sdk.StreamableClientTransport{
			Endpoint: s.URL, HTTPClient: &http.Client{Transport: r},
			DisableStandaloneSSE: true, MaxRetries: 2,
			MaxEventSize: -1, // remote limits the whole body
		},
		stop: func() string {
			r.base.CloseIdleConnections()
			if r.overflowed.Load() { // the SDK reports only that a stream ended
				return "\n" + errTooLarge.Error()
			}
			return ""
		},
	}, nil
}

// remote adds a server's headers, and talks to no other origin: a redirect
// would carry the session's id and the call's arguments there too.
type remote struct {
	origin  *url.URL
	headers map[string]string
	base    *http.Transport

	overflowed atomic.Bool
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if to := request.URL; to.Scheme != r.origin.Scheme || !strings.EqualFold(to.Host, r.origin.Host) {
		return nil, errors.New("it redirects to " + to.Scheme + "://" + to.Host + `; if you trust that host, put it in "url"`)
	}
	request = request.Clone(request.Context())
	for name, value := range r.headers {
		request.Header.Set(name, value)
	}
	response, err := r.base.RoundTrip(request)
	if err == nil {
		response.Body = &limitedBody{response.Body, maxMessage, &r.overflowed}
	}
	return response, err
}

type limitedBody struct {
	io.ReadCloser
	left       int
	overflowed *atomic.Bool
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.left -= n
	if b.left < 0 {
		b.overflowed.Store(true)
		return 0, errTooLarge
	}
	return n, err
}
