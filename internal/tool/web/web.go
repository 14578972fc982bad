// Package web lets read take a URL. A page comes as Markdown, a few lines at a
// time, and passes the injection filter like any other text that cell did not write.
package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/tool"
)

// Options are how a [Reader] gets to the network.
type Options struct {
	// Transport is asked for each page. It must refuse addresses that no rule allows.
	Transport func() *http.Transport
	// Reach judges the host of a redirect, as the gate has judged the first.
	Reach func(context.Context, chat.Question, effect.Host) error
}

// Reader is the read tool, for URLs as well as files.
type Reader struct {
	tool.Tool
	options Options
	last    atomic.Pointer[page] // so that its further parts are of the same text
}

// NewReader leaves all but URLs to read.
func NewReader(read tool.Tool, o Options) *Reader { return &Reader{Tool: read, options: o} }

// Spec is read's, with a word on URLs.
func (r *Reader) Spec() chat.ToolSpec {
	spec := r.Tool.Spec()
	spec.Description += " path may be an http(s) URL."
	return spec
}

// Plan implements [tool.Tool].
func (r *Reader) Plan(arguments []byte) (*tool.Plan, error) {
	var args struct {
		Path          tool.Arg[string]
		Offset, Limit tool.Arg[int]
	}
	if err := tool.Decode(arguments, &args); err != nil {
		return nil, err
	}
	given := strings.TrimSpace(args.Path.Value)
	scheme, _, found := strings.Cut(strings.ToLower(given), "://")
	if !found || scheme != "http" && scheme != "https" {
		return r.Tool.Plan(arguments)
	}
	address, err := url.Parse(given)
	if err != nil {
		return nil, err
	}
	host, err := hostOf(address)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		p := r.last.Load()
		if p == nil || p.asked != given || args.Offset.Value <= 0 {
			fetched, err := r.fetch(ctx, rt.Source, address)
			if err != nil {
				return tool.Result{}, err
			}
			p, fetched.asked = fetched, given
			r.last.Store(p)
		}
		return p.show(max(args.Offset.Value, 0), args.Limit.Value, rt.Limit)
	}
	return &tool.Plan{Subject: given, Effects: effect.Set{Hosts: []effect.Host{host}}, Run: run}, nil
}

// hostOf also respells the URL's host, so that what is judged is what is asked for.
func hostOf(u *url.URL) (effect.Host, error) {
	port, known := map[string]uint64{"http": 80, "https": 443}[u.Scheme]
	if !known {
		return effect.Host{}, fmt.Errorf("%.200s is not an http or https URL", u.Redacted())
	}
	if u.Port() != "" {
		port, _ = strconv.ParseUint(u.Port(), 10, 32) // the parser has seen that it is digits
	}
	if port == 0 || port > 65535 {
		return effect.Host{}, fmt.Errorf("%.20s is not a port", u.Port())
	}
	host, err := effect.NewHost(u.Hostname(), uint16(port))
	if err != nil {
		return host, err
	}
	if u.Port() == "" {
		u.Host = strings.TrimSuffix(host.String(), fmt.Sprint(":", port))
	} else {
		u.Host = host.String()
	}
	return host, nil
}
