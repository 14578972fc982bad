package provider

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"cell/internal/model/llm"
	"cell/internal/state/config"
)

const (
	// maxRefusalBytes is how much of a failed response is kept, and refusalTimeout how
	// long that may take to arrive.
	maxRefusalBytes = 1 << 20
	refusalTimeout  = 10 * time.Second
)

// signIn is the transport of one provider. It adds the base's query and the key_command's
// key, and answers a refused key by trying the other header and then a fresh key. It adds
// nothing to a request for another host, which a redirect can make.
type signIn struct {
	next        http.RoundTripper
	base, query string
	headers     []string                // where the key may go, the likeliest first
	accepted    *atomic.Pointer[string] // the one of them that has worked
	command     *keyCommand             // nil if the key is already in the request
}

// connect gives l the headers, key and transport that p needs. The pool must not be locked.
func (pool *Pool) connect(l *link, p config.Provider, query string) (err error) {
	l.endpoint.Headers, err = pool.headers(p)
	if err != nil {
		return err
	}
	command := pool.commandOf(p, l.service)
	l.cloud = cloudOf(p.Name, l.endpoint.Base, p.APIStyle)
	l.endpoint.KeyHeaders = keyHeaders(*l, command != nil || pool.KeyState(p) == "$"+anthropicToken)
	if command != nil {
		l.endpoint.Key = func() (string, error) { return "", nil }
	}
	l.endpoint.Secrets = func() []string {
		var secrets []string
		for _, value := range l.endpoint.Headers {
			secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
		}
		if command != nil && command.last.Load() != nil {
			secrets = append(secrets, command.last.Load().key)
		}
		return secrets
	}
	client := *l.endpoint.HTTP
	client.Transport = &signIn{
		next: client.Transport, base: l.endpoint.Base, query: query,
		headers: l.endpoint.KeyHeaderChoices(l.style), accepted: &l.keyHeader, command: command,
	}
	l.endpoint.HTTP = &client
	return nil
}

// commandOf returns the command that p's key comes from, or nil.
func (pool *Pool) commandOf(p config.Provider, s *service) *keyCommand {
	if p.KeyCommand == "" || pool.runKey(p) != "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.command == nil || s.command.line != p.KeyCommand {
		s.command = &keyCommand{
			provider: p.Name, line: p.KeyCommand, place: pool.Place, timeout: keyCommandTimeout,
			running: make(chan struct{}, 1),
		}
	}
	return s.command
}

// keyHeaders returns where l's service takes a key, or nil for its style's usual places.
// token says that the key is more likely a token than an API key.
func keyHeaders(l link, token bool) []string {
	switch {
	case l.cloud == azure && token:
		return []string{llm.BearerHeader, llm.AzureHeader}
	case l.cloud == azure:
		return []string{llm.AzureHeader, llm.BearerHeader}
	case l.cloud != noCloud:
		return []string{llm.BearerHeader}
	case token && l.style == llm.Anthropic:
		return []string{llm.BearerHeader, llm.AnthropicHeader}
	}
	return nil
}

func (s *signIn) RoundTrip(req *http.Request) (*http.Response, error) {
	if !sameHost(s.base, req.URL.String()) {
		return s.next.RoundTrip(req)
	}
	req = req.Clone(req.Context())
	if s.query != "" && req.Response == nil { // a redirect names its own query
		req.URL.RawQuery = strings.TrimSuffix(s.query+"&"+req.URL.RawQuery, "&")
	}
	if len(s.headers) == 0 {
		return s.next.RoundTrip(req)
	}
	if s.command == nil {
		key := strings.TrimPrefix(req.Header.Get(s.headers[0]), "Bearer ")
		if key == "" {
			return s.next.RoundTrip(req)
		}
		return s.offer(req, key)
	}
	first, err := s.command.get(req.Context(), nil)
	if err != nil {
		return nil, err
	}
	resp, err := s.offer(req, first.key)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	fresh, err := s.command.get(req.Context(), first)
	if err != nil {
		return nil, err
	}
	if fresh.key == first.key {
		return resp, nil
	}
	return s.offer(req, fresh.key)
}

// offer sends req with the key in one header at a time, until the key is not refused. If
// it always is, the first refusal is returned.
func (s *signIn) offer(req *http.Request, key string) (refusal *http.Response, err error) {
	headers := s.headers
	if known := s.accepted.Load(); known != nil && slices.Contains(headers, *known) {
		headers = []string{*known}
	}
	for _, name := range headers {
		attempt := req.Clone(req.Context())
		if req.GetBody != nil {
			attempt.Body, err = req.GetBody()
			if err != nil {
				return nil, err
			}
		}
		attempt.Header.Del(s.headers[0])
		llm.SetKey(attempt.Header, name, key)
		resp, err := s.next.RoundTrip(attempt)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode == http.StatusOK && req.Method == http.MethodPost { // a list may be open to all
			s.accepted.Store(&name)
		}
		if resp.StatusCode >= http.StatusBadRequest {
			maskKey(resp, key)
		}
		if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
			return resp, nil
		}
		if refusal == nil {
			refusal = resp
		}
	}
	return refusal, nil
}

// maskKey reads a failed response into memory, and hides the key in it. A token can be so
// long that an error's excerpt would hold only its start, which could not be found later.
func maskKey(resp *http.Response, key string) {
	source := resp.Body
	defer source.Close()
	timer := time.AfterFunc(refusalTimeout, func() { _ = source.Close() })
	defer timer.Stop()
	body, _ := io.ReadAll(io.LimitReader(source, maxRefusalBytes)) // the status still says what happened
	if len(key) > len("ollama") {                                  // a short key may be an ordinary word
		body = bytes.ReplaceAll(body, []byte(key), []byte("***"))
	}
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}
