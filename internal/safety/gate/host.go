package gate

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/permit"
)

const hostPrefix = "net:"

// hostRule is net:example.com, net:*.example.com or net:HOST:PORT.
type hostRule struct {
	name       string // in lower case, without any wildcard
	subdomains bool   // it names what is below name, and not name itself
	port       uint16 // zero for any
}

func parseHostRule(text string) (r hostRule, err error) {
	bad := fmt.Errorf("%q is not a rule: give net:example.com, net:*.example.com or net:HOST:PORT", text)
	name := strings.TrimPrefix(text, hostPrefix)
	if host, port, err := net.SplitHostPort(name); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return r, bad
		}
		name, r.port = host, uint16(number)
	}
	name, r.subdomains = strings.CutPrefix(name, "*.")
	host, err := effect.NewHost(name, 0)
	if err != nil {
		return r, bad
	}
	r.name = host.Name
	return r, nil
}

func hostRules(texts []string) (rules []hostRule) {
	for _, text := range texts {
		text = strings.Trim(strings.TrimSpace(text), `'"`)
		if r, err := parseHostRule(text); err == nil && strings.HasPrefix(text, hostPrefix) {
			rules = append(rules, r)
		}
	}
	return rules
}

func (r hostRule) matches(h effect.Host) bool {
	named := h.Name == r.name
	if r.subdomains {
		named = strings.HasSuffix(h.Name, "."+r.name)
	}
	return named && (r.port == 0 || r.port == h.Port)
}

func anyMatches(texts []string, h effect.Host) bool {
	return slices.ContainsFunc(hostRules(texts), func(r hostRule) bool { return r.matches(h) })
}

// HostRule returns the narrowest usual rule that allows a host. It has a port
// unless that is one of the web's own.
func HostRule(h effect.Host) string {
	if (h.Port == 80 || h.Port == 443) && !h.IsLocal() && !strings.Contains(h.Name, ":") {
		return hostPrefix + h.Name
	}
	return hostPrefix + h.String()
}

// Reach returns nil if a host may be connected to. about says who wants to, and
// byCommand that it is a jailed command. granted reports whether the person has
// already said yes to the host's rule in this session.
//
// It judges the name. Whoever connects must also ask [Policy.AllowsAddress] of
// what the name resolves to.
func (g *Gate) Reach(ctx context.Context, about chat.Question, h effect.Host, byCommand, granted bool) error {
	policy, rule := g.Policy(), HostRule(h)
	permits, names := g.rules(ctx), func(r *permit.Rule) bool { return r.Reaches(h.Name, byCommand) }
	r := permits.Deny.Find(names)
	if r != nil {
		return forbidden(r)
	}
	allowed := anyMatches(policy.Allow, h) || !h.IsLocal() && permits.Allow.Find(names) != nil
	asks := permits.Ask.Find(names)
	switch {
	case anyMatches(policy.Deny, h):
		return fmt.Errorf("refused: a deny rule of the user's forbids %s. Do not work around that; "+
			"say what was left undone", h)
	case h.IsLocal() && !allowed:
		return fmt.Errorf("refused: %s is on this machine or its private network. The user can allow it with the rule %s",
			h, rule)
	case granted && (asks == nil || byCommand), allowed && asks == nil:
		return nil
	}
	about.Subject, about.Rules = h.String(), []string{rule}
	about.Why = "it connects to a new host, which the rule " + rule + " would allow"
	if asks != nil {
		about.Why, about.Rules = asksFor(asks), nil
	}
	about.ForSession = asks == nil || byCommand
	// Scripts count on --yes leaving a jailed command with no network in the other modes.
	about.PersonOnly = byCommand && policy.Mode != chat.Auto
	return g.ask(ctx, about)
}

// AllowsAddress reports whether an address may be dialled for a host that passed
// [Gate.Reach]. One that is not public needs a rule that names the address itself,
// since anyone can make a name of theirs resolve to it.
func (p Policy) AllowsAddress(address netip.AddrPort) bool {
	ip := address.Addr().Unmap()
	names := []effect.Host{{Name: ip.WithZone("").String(), Port: address.Port()}}
	if ip == netip.IPv6Loopback() || ip == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		names = append(names, effect.Host{Name: "localhost", Port: address.Port()})
	}
	namedIn := func(rules []string) bool {
		return slices.ContainsFunc(names, func(h effect.Host) bool { return anyMatches(rules, h) })
	}
	return !namedIn(p.Deny) && (effect.IsPublic(ip) || namedIn(p.Allow))
}

// LocalPorts returns the ports of the host's loopback that rules such as
// net:localhost:5432 open to jailed commands.
func (p Policy) LocalPorts() (ports []uint16) {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	for _, r := range hostRules(p.Allow) {
		local := r.name == "localhost" || r.name == loopback.String()
		if local && r.port != 0 && p.AllowsAddress(netip.AddrPortFrom(loopback, r.port)) {
			ports = append(ports, r.port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
