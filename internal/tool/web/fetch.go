package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"cell/internal/chat"
)

// The limits of one page.
const (
	maxBody      = 5 << 20 // bytes, once decompressed
	maxRedirects = 10
	patience     = 30 * time.Second // for each request, but not for a question between two
)

// fetch follows redirects by hand, so that each host is judged before it is contacted.
func (r *Reader) fetch(ctx context.Context, from chat.Source, address *url.URL) (*page, error) {
	transport := r.options.Transport()
	defer transport.CloseIdleConnections()
	transport.DisableCompression = false
	client := &http.Client{
		Transport: transport, Timeout: patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	for hops := range maxRedirects + 1 {
		p, next, err := get(ctx, client, address)
		if next == nil {
			if p != nil && hops > 0 {
				p.note = "[redirected to " + address.Redacted() + "]\n" + p.note
			}
			return p, err
		}
		host, err := hostOf(next)
		if err == nil {
			err = r.options.Reach(ctx, chat.Question{Source: from, Tool: "read", Kind: chat.ReadTool}, host)
		}
		if err != nil {
			return nil, fmt.Errorf("it redirects to another address: %w", err)
		}
		address = next
	}
	return nil, fmt.Errorf("it redirects more than %d times", maxRedirects)
}

// get returns a page, or where to go next.
func get(ctx context.Context, client *http.Client, address *url.URL) (_ *page, next *url.URL, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("User-Agent", "cell")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	response, err := client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 3 {
		next, err = response.Location()
		if !errors.Is(err, http.ErrNoLocation) {
			return nil, next, err
		}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, nil, err
	case len(body) > maxBody:
		return nil, nil, fmt.Errorf("it is larger than %d MiB; download it with a command", maxBody>>20)
	}
	p, err := newPage(ctx, address, response.Header.Get("Content-Type"), body)
	if err == nil && response.StatusCode/100 != 2 {
		p.failed, p.note = true, fmt.Sprintf("[HTTP %d %s]\n", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return p, nil, err
}
