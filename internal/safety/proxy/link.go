package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate"
	"cell/internal/sys/proc"
	"cell/internal/sys/text"
)

// maxNotes bounds what a command's result says about its connections.
const maxNotes = 8

// Link is one command's use of a [Gateway]. A nil Link does nothing.
type Link struct {
	gateway *Gateway
	jail    *jailSide
	about   chat.Question
	port    uint16 // the proxy's

	running    context.Context // done once the command has ended
	end        context.CancelFunc
	asking     context.Context // done once it may raise no more questions
	stopAsking context.CancelFunc
	work       sync.WaitGroup // questions, and the watch on its ports

	mu     sync.Mutex
	notes  []string
	denial *gate.Denial
}

func newLink(g *Gateway, jail *jailSide, about chat.Question) *Link {
	l := &Link{gateway: g, jail: jail, about: about}
	l.running, l.end = context.WithCancel(jail.lifetime)
	l.asking, l.stopAsking = context.WithCancel(l.running)
	return l
}

// Apply returns spec with the jail's proxy in place of the user's own.
func (l *Link) Apply(spec proc.Spec) proc.Spec {
	if l == nil {
		return spec
	}
	const own = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"
	address := fmt.Sprintf("http://127.0.0.1:%d", l.port)
	set := []string{
		"HTTP_PROXY=" + address, "http_proxy=" + address, "HTTPS_PROXY=" + address, "https_proxy=" + address,
		"NO_PROXY=" + own, "no_proxy=" + own, "NODE_USE_ENV_PROXY=1",
	}
	// These would win over those above, and name a proxy that the jail cannot reach.
	rivals := []string{
		"ALL_PROXY", "all_proxy", "PIP_PROXY", "CARGO_HTTP_PROXY", "npm_config_proxy", "NPM_CONFIG_PROXY",
		"npm_config_https_proxy", "NPM_CONFIG_HTTPS_PROXY", "npm_config_noproxy", "NPM_CONFIG_NOPROXY",
	}
	spec.Env = append(proc.Without(spec.Env, slices.Concat(set, rivals)), set...)
	if l.gateway.Auto() {
		spec.Ports = append([]uint16{l.port}, l.gateway.Rules.LocalPorts()...)
	}
	return spec
}

// Close withdraws the command's open questions and takes its ports off the host. It returns when that is done.
func (l *Link) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	l.end()
	l.mu.Unlock()
	l.work.Wait()
}

// Notes says, in a line each, what was refused or failed, and which ports were opened.
func (l *Link) Notes() string {
	if l == nil {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.notes, "")
}

// Denial returns the [*gate.Denial] of a question about a host that got no yes, or nil.
func (l *Link) Denial() error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.denial == nil {
		return nil
	}
	return l.denial
}

// begin adds to what Close waits for, unless the command has already ended.
func (l *Link) begin() (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running.Err() != nil {
		return func() {}
	}
	l.work.Add(1)
	return l.work.Done
}

// admit ties a question to the command and not to the connection, since a client
// that tires of waiting tries again.
func (l *Link) admit(host effect.Host) error {
	done := l.begin()
	defer done()
	err := l.gateway.Rules.Reach(l.asking, l.about, host, true)
	if err == nil {
		return nil
	}
	denial, denied := errors.AsType[*gate.Denial](err)
	l.mu.Lock()
	if denied && l.denial == nil {
		l.denial = denial
		l.stopAsking()
	}
	first := l.denial
	l.mu.Unlock()
	if denied || errors.Is(err, context.Canceled) {
		err = fmt.Errorf("refused: %s needs the rule %s, and %s", host, gate.HostRule(host), noYes(first))
	}
	l.note(err.Error())
	return err
}

// noYes says why a command got no approval.
func noYes(d *gate.Denial) string {
	switch {
	case d == nil:
		return "the command ended before the user had answered"
	case d.Verdict == chat.Nobody:
		return "there is nobody to ask. Go on without it if you can, and say what was left undone"
	case d.Reason != "":
		return "the user said no to this command's connection, and added: " + d.Reason
	}
	return "the user said no to this command's connection"
}

func (l *Link) failed(host effect.Host, err error) {
	if _, guarded := errors.AsType[*AddressError](err); guarded {
		l.note(err.Error())
		return
	}
	l.note(fmt.Sprintf("%s is allowed, but the connection failed: %s", host, text.Excerpt(err.Error(), 200)))
}

func (l *Link) note(what string) {
	line := "[network: " + what + "]\n"
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case slices.Contains(l.notes, line):
	case len(l.notes) < maxNotes:
		l.notes = append(l.notes, line)
	case len(l.notes) == maxNotes:
		l.notes = append(l.notes, "[network: more like these are left out]\n")
	}
}
