package app

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate"
	"cell/internal/safety/proxy"
	"cell/internal/tool"
	"cell/internal/tool/files"
	"cell/internal/tool/web"
)

// Hosts decides which hosts a session's agents may reach, by the jail's proxy or
// by reading a URL. A package manager opens many connections at once, so a host
// is asked about once, and a yes holds for the rest of the session.
type Hosts struct {
	gate *gate.Gate

	mu      sync.Mutex
	granted map[grant]bool
	asking  map[grant]*hostQuestion
}

// grant is a yes to a host's rule. One from --yes may be good for less than a person's.
type grant struct {
	rule      string
	byCommand bool
	mode      chat.Mode
}

// hostQuestion is one that is open, for other connections to wait on.
type hostQuestion struct {
	done chan struct{}
	err  error
}

func newHosts(s *Session) *Hosts {
	return &Hosts{
		gate: s.Approvals.newGate(s.Workspace, false), granted: map[grant]bool{}, asking: map[grant]*hostQuestion{},
	}
}

// Reach returns nil if the host may be connected to, and may wait for the person.
// about names the call, and byCommand says that it is a jailed command.
func (h *Hosts) Reach(ctx context.Context, about chat.Question, host effect.Host, byCommand bool) error {
	key := grant{gate.HostRule(host), byCommand, h.gate.Policy().Mode}
	h.mu.Lock()
	granted, open := h.granted[key] || h.granted[grant{rule: key.rule}], h.asking[key]
	mine := open == nil && !granted
	if mine {
		open = &hostQuestion{done: make(chan struct{})}
		h.asking[key] = open
	}
	h.mu.Unlock()

	if mine {
		return h.ask(ctx, about, host, key, open)
	}
	if !granted {
		select {
		case <-open.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if _, denied := errors.AsType[*gate.Denial](open.err); denied {
			return open.err
		}
		return h.Reach(ctx, about, host, byCommand)
	}
	return h.gate.Reach(ctx, about, host, byCommand, true) // for a deny rule
}

func (h *Hosts) ask(ctx context.Context, about chat.Question, host effect.Host, key grant, open *hostQuestion) error {
	var answer chat.Answer
	g := *h.gate
	g.Ask = func(ctx context.Context, q chat.Question) chat.Answer {
		answer = h.gate.Ask(ctx, q)
		return answer
	}
	open.err = g.Reach(ctx, about, host, key.byCommand, false)

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case answer.Verdict != chat.Yes: // always has saved a rule, which can be removed again
	case answer.ByFlag:
		h.granted[key] = true
	default:
		h.granted[grant{rule: key.rule}] = true
	}
	delete(h.asking, key)
	close(open.done)
	return open.err
}

// AllowsAddress reports whether an address that an allowed name resolved to may be dialled.
func (h *Hosts) AllowsAddress(address netip.AddrPort) bool {
	return h.gate.Policy().AllowsAddress(address)
}

// LocalPorts returns the ports of the host's loopback that rules open to jailed commands.
func (h *Hosts) LocalPorts() []uint16 { return h.gate.Policy().LocalPorts() }

// connect judges a host that cell itself is to connect to for an agent.
func (s *Session) connect(ctx context.Context, about chat.Question, host effect.Host) error {
	return s.Hosts.Reach(ctx, about, host, false)
}

// withURLs returns the file tools, with read taking URLs too.
func (s *Session) withURLs(set *files.Set) []tool.Tool {
	tools := set.Tools()
	at := slices.Index(tools, set.Read())
	tools[at] = web.NewReader(tools[at], web.Options{Reach: s.connect, Transport: func() *http.Transport {
		return (&proxy.Dialer{Environ: s.app.Environ, Allows: s.Hosts.AllowsAddress}).Transport()
	}})
	return tools
}
