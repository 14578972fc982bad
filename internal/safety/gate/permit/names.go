package permit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"cell/internal/safety/effect"
)

// The rules here go by a name: of a tool, a host or a kind of agent.

const mcpPrefix = "mcp__"

// parseToolPattern reads mcp__server, mcp__server__tool, and a tool's name with a wildcard.
func (r *Rule) parseToolPattern() error {
	name, isMCP := strings.CutPrefix(r.tool, mcpPrefix)
	server, _, _ := strings.Cut(name, "__")
	switch {
	case r.pattern != "":
		return errParameter
	case r.kind == Allow && (!isMCP || strings.Contains(server, "*")):
		return errors.New("a rule that allows must name its tool or its server in full")
	}
	r.activity = calling
	for tool := range strings.FieldsSeq("Bash Read Grep Glob Edit Write WebFetch Agent") {
		if wildcard(r.tool, tool) {
			r.activity |= activityOf(tool)
		}
	}
	return nil
}

var errParameter = errors.New("cell does not match a tool's parameters")

// Calls reports whether the rule names a tool of an MCP server.
func (r *Rule) Calls(server, tool string) bool {
	if r.activity&calling == 0 {
		return false
	}
	server, tool = mcpName(server), mcpName(tool)
	wantServer, wantTool, _ := strings.Cut(strings.TrimPrefix(r.tool, mcpPrefix), "__")
	if wantServer == server && (r.tool == mcpPrefix+server || wildcard(wantTool, tool)) {
		return true
	}
	return r.kind != Allow && (wildcard(r.tool, mcpPrefix+server) || wildcard(r.tool, MCPTool(server, tool)))
}

// MCPTool returns the name that a server's tool has in rules and in hooks.
func MCPTool(server, tool string) string { return mcpName(mcpPrefix + server + "__" + tool) }

// mcpName spells a name as Claude Code does in its tools' names.
func mcpName(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			return c
		}
		return '_'
	}, name)
}

func (r *Rule) parseDomain() error {
	domain, ok := strings.CutPrefix(r.pattern, "domain:")
	if !ok {
		return errors.New("give its host as WebFetch(domain:example.com)")
	}
	r.pattern = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(domain), "."))
	host, err := effect.NewHost(strings.ReplaceAll(r.pattern, "*", "x"), 0)
	switch {
	case err != nil:
		return errors.New("it does not name a host")
	case r.kind == Allow && host.IsLocal():
		return errors.New("only one of cell's own rules, net:HOST:PORT, opens a local host")
	case !strings.Contains(r.pattern, "*"):
		r.pattern = host.Name
	}
	return nil
}

// Reaches reports whether the rule names a connection to a host. Of a command's
// connections, only those that a rule restricts by their domain are named.
func (r *Rule) Reaches(host string, byCommand bool) bool {
	if r.activity&fetching == 0 || byCommand && (r.kind == Allow || r.pattern == "") {
		return false
	}
	if r.pattern == "" || r.pattern == "*" {
		return true
	}
	domain, subdomains := strings.CutPrefix(r.pattern, "*.")
	want, labels := strings.Split(domain, "."), strings.Split(host, ".")
	if subdomains {
		if len(labels) <= len(want) {
			return false
		}
		labels = labels[len(labels)-len(want):]
	}
	return slices.EqualFunc(want, labels, wildcard)
}

func (r *Rule) parseAgent() error {
	parameter, _, found := strings.Cut(r.pattern, ":")
	parameters := []string{"model", "isolation", "subagent_type", "run_in_background", "name", "mode"}
	if found && slices.Contains(parameters, strings.TrimSpace(parameter)) {
		return errParameter
	}
	return nil
}

// Starts reports whether the rule names a kind of child agent, which is "" for the ordinary kind.
func (r *Rule) Starts(agent string) bool {
	agent = cmp.Or(agent, "general-purpose")
	switch {
	case r.activity&delegating == 0:
		return false
	case r.kind == Allow:
		return r.pattern == "" || r.pattern == agent
	}
	return r.pattern == "" || wildcard(strings.ToLower(r.pattern), strings.ToLower(agent))
}
