package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

// finding is what a command line holds that bears on the question.
type finding struct {
	script  script.Script
	allowed bool     // rules cover all of it
	rules   []string // those that would, if any can
	opaque  string   // why none can
	risk    string   // a high risk that no rule waives
	envFile string   // a .env file that it names
}

func (d *decision) command(ctx context.Context, c *effect.Command) error {
	q, policy := d.about, d.policy
	if policy.Mode == chat.ReadOnly {
		return errReadOnly
	}
	if err := d.checkPlanning(c); err != nil {
		return err
	}
	found, err := d.examine(policy, c)
	if err != nil {
		return err
	}
	if d.pushes(c, found) {
		return d.push(ctx, c, found)
	}
	q.Why, q.Rules = cmp.Or(found.risk, found.opaque), found.rules
	ask := !found.allowed && !policy.Autoallow || found.risk != ""

	// Input acts where its command already runs, whatever the mode has become since.
	onHost := c.Input != nil && c.Input.Where == effect.Unconfined
	where := effect.Unconfined
	switch {
	case d.Child && c.Unjailed:
		return errors.New("refused: a child agent cannot leave the jail. Say in your report what you could not run")
	case policy.Mode == chat.Plan, d.Child && d.HasJail():
		where, ask = effect.Scratch, false // it can change nothing
	case policy.Mode == chat.FullAccess:
		ask = ask || d.Child && !found.allowed
	case c.Unjailed || onHost && d.HasJail():
		ask, q.Rules, q.PersonOnly = true, nil, true
		q.Why = both(found.risk, "it would run outside the jail")
	case !d.HasJail():
		ask, q.Rules = true, nil
		q.Why = both(found.risk, "there is no jail here, so it would run unconfined")
	case policy.Mode == chat.Auto && !d.GuardsHooks():
		where, ask = effect.Jailed, !found.allowed || found.risk != ""
		q.Why = both(found.risk, "the jail here cannot keep it from git's hooks")
	case policy.Mode == chat.Auto:
		where, q.Why = effect.Jailed, d.irreversible(ctx, c, found)
		ask = q.Why != ""
	default:
		where = effect.Jailed
	}
	if c.Input != nil {
		where = c.Input.Where
		q.Why = strings.TrimSuffix("it is typed into "+c.Input.Target+"; "+q.Why, "; ")
	}
	if found.envFile != "" {
		ask, q.Rules = true, nil
		q.Why = both(q.Why, "it names "+found.envFile+", which may hold secrets")
	}
	if c.Dir != d.Workspace.Dir {
		q.Why = both(q.Why, "it runs in "+d.Workspace.Show(c.Dir))
	}
	q.Twice = found.risk != "" && where == effect.Unconfined
	if ask {
		d.need(q)
	}
	d.where = where
	return nil
}

// both joins two reasons, the first of which may be empty.
func both(first, second string) string { return strings.TrimPrefix(first+"; "+second, "; ") }

// Read finds the commands and files in a command line.
func Read(ws *workspace.Workspace, c *effect.Command) script.Script {
	switch {
	case c.Input != nil:
		return c.Input.Typing.Parse(Variables(ws))
	case c.PowerShell:
		return script.Guess(c.Line, c.Dir, Variables(ws))
	}
	return script.Parse(c.Line, c.Dir, Variables(ws))
}

// Variables are those whose values are known when a command line is read.
func Variables(ws *workspace.Workspace) map[string]string {
	vars := workspace.HomeVariables(ws.Home)
	vars["CELL_HOME"] = ws.DataRoot
	return vars
}

// examine judges every part of a command line. Its error is a refusal.
func (d *decision) examine(policy Policy, c *effect.Command) (found finding, err error) {
	ws := d.Workspace
	if what := ws.Protected(c.Dir); what != "" {
		return found, protected(c.Dir, what)
	}
	s := Read(ws, c)
	found.script = s
	if s.Err != nil {
		return found, fmt.Errorf("refused: the command cannot be checked, as %w. Split it into simpler commands", s.Err)
	}
	found.envFile, err = d.examinePaths(s)
	if err != nil {
		return found, err
	}
	for _, r := range s.Redirects {
		if r.Writes && !r.Computed && ws.Climbs(r.Dir, r.Text) {
			found.risk = climbs
		}
	}

	allow, deny := parseRules(policy.Allow), parseRules(policy.Deny)
	found.opaque, found.allowed = s.Opaque, s.Opaque == "" && len(s.Commands) > 0
	suggestable, permits := found.allowed, usable(d.permits.Allow, s)
	for _, part := range s.Commands {
		if i := slices.IndexFunc(deny, func(r rule) bool { return r.denies(part) }); i >= 0 {
			return found, denied(deny[i])
		}
		risk, through := d.risk(part)
		covers := func(r rule) bool { return r.covers(part, through) }
		// In another folder, the words of a rule would name other files.
		elsewhere := risk != "" && deletes(part) && (part.DirUnknown() || !ws.Contains(part.Dir))
		covered := slices.ContainsFunc(allow, covers) || permitsCommand(permits, part, risk, through)
		if part.Transparent || s.Opaque == "" && !elsewhere && covered {
			continue
		}
		found.allowed, found.risk = false, cmp.Or(found.risk, risk)
		suggestable = suggestable && !elsewhere
		if !suggestable {
			continue
		}
		r := suggest(part, through)
		if risk != "" {
			r = suggestExact(part, through)
		}
		suggestable, allow = r != nil, append(allow, r)
		found.rules = append(found.rules, r.String())
	}
	if c.Input != nil && c.Input.Typing.Obscure() {
		found.risk, suggestable = cmp.Or(found.risk, "its keys can edit, complete or recall a line unseen"), false
	}
	if !suggestable {
		found.rules = nil
	}
	return found, nil
}

// examinePaths refuses a literal word that resolves to a protected path, and
// returns the name of any .env file.
func (g *Gate) examinePaths(s script.Script) (envFile string, err error) {
	words := slices.Clone(s.Redirects)
	for _, c := range s.Commands {
		for _, w := range c.WithoutExclusions() {
			words = append(words, script.Redirect{Word: w, Dir: c.Dir})
		}
	}
	const longestPath = 4096
	for _, w := range words {
		if w.Computed || w.Text == "" || len(w.Text) > longestPath {
			continue
		}
		// A path may follow "--file=" or curl's "@".
		_, value, _ := strings.Cut(w.Text, "=")
		for _, given := range slices.Compact([]string{w.Text, strings.TrimPrefix(cmp.Or(value, w.Text), "@")}) {
			path, err := workspace.Real(g.Workspace.Abs(w.Dir, given))
			if err != nil {
				continue
			}
			what := g.Workspace.Protected(path)
			if w.Writes {
				what = g.Workspace.ProtectedFromWrites(path)
			}
			if what != "" {
				return "", protected(given, what)
			}
			if isEnvFile(given, path) || globsEnvFile(given) {
				envFile = given
			}
		}
	}
	return envFile, nil
}

// globsEnvFile reports a pattern such as .env*. It must start as the name does,
// since ".*" is far more often a regular expression.
func globsEnvFile(word string) bool {
	pattern := filepath.Base(word)
	return strings.HasPrefix(pattern, ".e") && strings.ContainsAny(pattern, "*?[") &&
		slices.ContainsFunc([]string{".env", ".env.local"}, func(name string) bool {
			matches, _ := filepath.Match(pattern, name)
			return matches
		})
}

func denied(r rule) error {
	return fmt.Errorf("refused: the user's deny rule %q forbids it. Do not work around that; say what was left undone", r)
}
