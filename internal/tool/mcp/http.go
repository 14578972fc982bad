package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"cell/internal/state/config"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// errExpired means that the server turned a request away unread, so it is safe to send again.
var errExpired = errors.New("it no longer knows the session")

func (d dialer) dialHTTP(s config.MCPServer) (*link, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New(`its "url" must start with http:// or https:// and a host`)
	}
	base := &http.Transport{Proxy: http.ProxyFromEnvironment}
	r := &remote{origin: u, headers: s.Headers, base: base}
	if !hasAuthorization(s.Headers) {
		r.base = bearer{d.SignIns.Account(s.URL), base}
	}
	return &link{
		transport: &sdk.StreamableClientTransport{
			Endpoint: s.URL, HTTPClient: &http.Client{Transport: r},
			DisableStandaloneSSE: true, MaxRetries: 2,
			MaxEventSize: -1, // remote limits the whole body
		},
		agreed: func(version string) { r.version.Store(&version) },
		stop: func() string {
			base.CloseIdleConnections()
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
	base    http.RoundTripper

	// version is for a header that the SDK sets only on a connection which no [tap] wraps.
	version    atomic.Pointer[string]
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
	version := r.version.Load()
	if version != nil {
		request.Header.Set("Mcp-Protocol-Version", *version)
	}
	response, err := r.base.RoundTrip(request)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusUnauthorized:
		response.Body.Close()
		return nil, errors.New("it refused the Authorization header in its settings (401 Unauthorized); " +
			"correct that, or remove it and sign in with /mcp login")
	case request.Method == http.MethodPost && request.Header.Get("Mcp-Session-Id") != "" && sessionUnknown(response):
		response.Body.Close()
		return nil, errExpired
	}
	response.Body = &limitedBody{response.Body, maxMessage, &r.overflowed}
	return response, nil
}

// sessionUnknown recognises the protocol's 404, and the 400 that many servers send instead.
func sessionUnknown(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest {
		return response.StatusCode == http.StatusNotFound
	}
	body := bufio.NewReader(response.Body)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	start, _ := body.Peek(512) // a shorter body will do
	return bytes.Contains(bytes.ToLower(start), []byte("session id"))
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
