package gate

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/permit"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

// This file applies rules in Claude Code's form, which package permit reads.

type rulesKey struct{}

// WithRules adds rules for the calls that are made under the returned context, such as those of one turn.
func WithRules(ctx context.Context, rules permit.Rules) context.Context {
	outer, _ := ctx.Value(rulesKey{}).(permit.Rules)
	return context.WithValue(ctx, rulesKey{}, outer.With(rules))
}

// rules returns those in force for a call.
func (g *Gate) rules(ctx context.Context) (rules permit.Rules) {
	if g.Rules != nil {
		rules = g.Rules()
	}
	added, _ := ctx.Value(rulesKey{}).(permit.Rules)
	return rules.With(added)
}

// Matches reports whether a rule, read as one that asks or denies, names any effect of a call.
func Matches(ws *workspace.Workspace, r permit.Rule, effects *effect.Set) bool {
	return newSubject(ws, chat.Question{}, effects).namedBy(&r) ||
		slices.ContainsFunc(effects.Hosts, func(h effect.Host) bool { return r.Reaches(h.Name, false) })
}

// restrict refuses a call that a deny rule names, and advises a question for one that an ask rule names.
func (d *decision) restrict(effects *effect.Set) error {
	if len(d.permits.Deny)+len(d.permits.Ask) == 0 {
		return nil
	}
	call := newSubject(d.Workspace, d.about, effects)
	if r := d.permits.Deny.Find(call.namedBy); r != nil {
		return forbidden(r)
	}
	if r := d.permits.Ask.Find(call.namedBy); r != nil {
		effects.Advice.Ask = both(effects.Advice.Ask, asksFor(r))
	}
	return nil
}

func forbidden(r *permit.Rule) error {
	return fmt.Errorf("refused: the deny rule %s forbids it. Do not work around that; say what was left undone", r.Text)
}

func asksFor(r *permit.Rule) string { return "the rule " + r.Text + " asks first" }

// permitsCommand reports whether an allow rule covers one command of a line. As with cell's
// own rules, a high risk or a deletion is covered only by the words that the rule spells out.
func permitsCommand(allow permit.List, c script.Command, risk string, through int) bool {
	return allow.Find(func(r *permit.Rule) bool {
		if !r.Allows(c) {
			return false
		}
		words := r.Spelled()
		return risk == "" && !deletes(c) || len(words) > 0 && rule(words).covers(c, through)
	}) != nil
}

// usable returns the allow rules, unless the line has a wrapper that cell's own rules see through and these do not.
func usable(allow permit.List, s script.Script) permit.List {
	for _, c := range s.Commands {
		if c.Transparent && !permit.SeesThrough(c) && !permitsCommand(allow, c, "", c.Start) {
			return nil
		}
	}
	return allow
}

// permitsFile reports whether an allow rule names a file both as it was given and where that leads.
func (d *decision) permitsFile(given, path string, names func(*permit.Rule, string) bool) bool {
	return d.permits.Allow.Find(func(r *permit.Rule) bool {
		return names(r, d.Workspace.Original(path)) && names(r, givenPath(d.Workspace, given))
	}) != nil
}

func givenPath(ws *workspace.Workspace, given string) string {
	return ws.Original(filepath.Clean(ws.Abs(ws.Dir, given)))
}

// Cell asks about two kinds of file, and only a rule that plainly means such a file waives that.

func readsEnvFile(r *permit.Rule, path string) bool { return r.NamesEnvFile() && r.Reads(path) }
func editsEnvFile(r *permit.Rule, path string) bool { return r.NamesEnvFile() && r.Edits(path) }
func editsOutside(r *permit.Rule, path string) bool { return r.LeavesProject() && r.Edits(path) }

// permitsAction reports whether allow rules cover an MCP call, or every child of a job.
func (d *decision) permitsAction(a effect.Action) bool {
	if len(a.Agents) == 0 {
		return d.permits.Allow.Find(func(r *permit.Rule) bool { return namesAction(r, a) }) != nil
	}
	return !slices.ContainsFunc(a.Agents, func(agent string) bool {
		return d.permits.Allow.Find(func(r *permit.Rule) bool { return r.Starts(agent) }) == nil
	})
}

func namesAction(r *permit.Rule, a effect.Action) bool {
	name, isMCP := strings.CutPrefix(a.Rule, "mcp:")
	server, tool, _ := strings.Cut(name, "/")
	return isMCP && r.Calls(server, tool) || slices.ContainsFunc(a.Agents, r.Starts)
}
