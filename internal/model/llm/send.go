package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"cell/internal/sys/text"
)

const (
	// lingerLimit is how long to wait, after the reply has finished, for its usage
	// figures.
	lingerLimit = 5 * time.Second
	// drainLimit is how long to wait, after the last event, for the end of the body. A
	// connection can be used again only if its body was read to the end.
	drainLimit = 50 * time.Millisecond
)

// send posts the body and streams the response into d.
func (c *client) send(ctx context.Context, req Request, body [][]byte, d *Draft) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	post, err := c.post(ctx, req, body)
	if err != nil {
		return err
	}
	watch := watchForStall(c.Endpoint, d.emit, cancel)
	defer watch.stop()
	d.emit, d.limit = watch.emit, replyLimit(req.MaxOutput, c.ExtraBody)

	resp, err := c.do(post)
	if err != nil {
		return connectionError(cmp.Or(context.Cause(ctx), err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return ErrorFrom(resp)
	}

	in := &stream{body: resp.Body}
	assemble, events := c.dialect.Assembler(d), 0
	for event, err := range sse.Read(in, &sse.ReadConfig{MaxEventSize: maxReply}) {
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return errTooLarge()
		case events == 0 && gjson.ValidBytes(in.head): // JSON need not end its line, as an event must
			return c.whole(d, string(in.head))
		case err != nil && d.finished:
			return nil
		case err != nil:
			return connectionError(cmp.Or(context.Cause(ctx), err))
		}
		data := strings.TrimSpace(event.Data)
		if data == "" {
			continue
		}
		events++
		if err := d.take(assemble, data); errors.Is(err, io.EOF) {
			watch.endIn(drainLimit)
			_, _ = io.Copy(io.Discard, resp.Body)
			return nil
		} else if err != nil {
			return err
		}
		if d.finished {
			watch.endIn(lingerLimit)
		} else if d.grew() {
			watch.progress()
		}
	}
	if events == 0 {
		return c.whole(d, string(in.head))
	}
	return nil
}

func (c *client) post(ctx context.Context, req Request, body [][]byte) (*http.Request, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Base+cmp.Or(c.Path, c.wire.Path), nil)
	if err != nil || post.URL.Host == "" || post.URL.Scheme != "http" && post.URL.Scheme != "https" {
		return nil, &Error{
			Message: "the base URL of " + c.Provider + " is not an http or https URL",
			Hint:    "correct it in config.json",
		}
	}
	post.GetBody = func() (io.ReadCloser, error) {
		pieces := net.Buffers(slices.Clone(body))
		return io.NopCloser(&pieces), nil
	}
	for _, piece := range body {
		post.ContentLength += int64(len(piece))
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "text/event-stream")
	if req.CacheKey != "" && c.On("mistral.ai") {
		post.Header.Set("X-Affinity", req.CacheKey)
	}
	if req.CacheKey != "" && c.On("x.ai") {
		post.Header.Set("X-Grok-Conv-Id", req.CacheKey)
	}
	return post, c.Authorize(post, c.wire.Style)
}

// do sends the request, and at once sends it again if a reused connection turns out to
// be closed. llama.cpp closes its connection just after a stream, which is when the
// next round would reuse it.
func (c *client) do(post *http.Request) (*http.Response, error) {
	web := *cmp.Or(c.HTTP, http.DefaultClient)
	web.CheckRedirect = sameOrigin
	for try := 1; ; try++ {
		var reused bool
		trace := &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) { reused = conn.Reused }}
		attempt := post.WithContext(httptrace.WithClientTrace(post.Context(), trace))
		attempt.Body, _ = post.GetBody()
		resp, err := web.Do(attempt)
		_, explained := errors.AsType[*Error](err) // by the transport, so the connection is not the cause
		if err == nil || explained || !reused || try == 3 || post.Context().Err() != nil {
			return resp, err
		}
	}
}

// sameOrigin keeps the key and the conversation from following a redirect elsewhere.
func sameOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 5 || next.Method != first.Method || next.URL.Host != first.URL.Host ||
		next.URL.Scheme != first.URL.Scheme {
		return http.ErrUseLastResponse
	}
	return nil
}

func connectionError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := &Error{Fault: Passing, Message: err.Error()}
	op, _ := errors.AsType[*net.OpError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	certificate, _ := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case certificate != nil:
		e.Fault, e.Hint = Permanent, "check the base URL, or name your certificate authority in SSL_CERT_FILE"
	case errors.Is(err, http.ErrSchemeMismatch):
		e.Fault, e.Hint = Permanent, "start the base URL with http://"
	case dns != nil && !dns.IsNotFound:
	case op != nil && (op.Op == "dial" || op.Op == "proxyconnect") && !op.Timeout():
		e.Fault, e.Hint = Unreachable, "check that the server is running, and the provider's base URL"
	}
	return e
}

// notAStream explains a 200 response that held no events.
func notAStream(body string) error {
	body = strings.TrimSpace(body)
	switch {
	case gjson.Get(body, "error").Type != gjson.Null, gjson.Get(body, "msg").Exists():
		return StreamError(body)
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "<"):
		return &Error{
			Message: "the server sent no event stream, but: " + text.Excerpt(body, 200),
			Hint:    "check the provider's base URL and API style",
		}
	}
	return nil
}

// stream watches a response's body on its way to the event parser.
type stream struct {
	body io.Reader
	head []byte
}

// Read keeps reading until it has the end of a line. The parser scans an unfinished
// event again after every read, which would take quadratic time for a long one.
func (s *stream) Read(p []byte) (n int, err error) {
	for ended := false; !ended && err == nil && n < len(p); {
		var got int
		got, err = s.body.Read(p[n:])
		ended = bytes.ContainsAny(p[n:n+got], "\r\n")
		n += got
	}
	s.head = keep(s.head, p[:n])
	return n, err
}
