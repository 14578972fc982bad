package trust

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cell/internal/safety/gate"
	"cell/internal/safety/untrusted"
	"cell/internal/state/approval"
	"cell/internal/state/config"
)

// Review is all that there is to trust, as it was at one moment. Accepting it
// trusts what it shows, whatever has been edited since.
type Review struct {
	// Changes says that accepting it would change the record.
	Changes bool
	// Err says why it cannot be accepted.
	Err error
	// Unhonoured counts the hooks, rules and keys that it names as not honoured.
	Unhonoured int

	trust       *Trust
	before      *state
	place, user approval.Trusted
	lines       []string
}

// Review reads everything afresh.
func (t *Trust) Review() *Review {
	before := t.state.Load()
	r := &Review{trust: t, before: before, Err: before.err}
	r.place.Files, r.user.Files = map[string]approval.TrustedFile{}, map[string]approval.TrustedFile{}
	for _, f := range readFiles(t.ws) {
		r.addFile(f)
	}
	r.addOwnScripts()
	r.addWanted()
	if _, forRun := t.options.Run.trusted.Load(t.place); forRun && !r.Empty() {
		r.Changes = true // as it would outlast the run
	}
	return r
}

// String is safe to show: it hides nothing, and no text from a file can pose as a line of its own.
func (r *Review) String() string { return strings.Join(r.lines, "\n") }

// Empty reports that there is nothing to trust.
func (r *Review) Empty() bool { return !r.Changes && isEmpty(r.place) && isEmpty(r.user) }

func (r *Review) printf(format string, args ...any) {
	oneLine := strings.NewReplacer("\n", `\n`, "\t", `\t`, "\u2028", `\u2028`, "\u2029", `\u2029`)
	r.lines = append(r.lines, oneLine.Replace(untrusted.Visible(fmt.Sprintf(format, args...))))
}

func (r *Review) addFile(f file) {
	old := r.before.record(f.name)
	if f.err != nil {
		// Its record stands, or breaking a file would be a way to be rid of its deny rules.
		r.printf("%s cannot be read: %v", f.name, f.err)
		r.Err = errors.Join(r.Err, fmt.Errorf("nothing was trusted: mend or delete %s first", f.name))
		return
	}
	if f.Empty() && old.Hash == "" && len(f.Refused)+len(f.Unread)+len(f.Ignored) == 0 {
		return
	}
	scripts := newHasher(r.trust.ws, old.Scripts)
	for _, h := range f.Hooks {
		if err := scripts.hook(r.trust.newHook(h, f.name)); err != nil {
			r.Err = errors.Join(r.Err, fmt.Errorf("%s cannot be trusted: %w", f.name, err))
			break
		}
	}
	status := "trusted"
	switch {
	case old.Hash == "" && f.Empty():
		status = "no hooks or rules"
	case old.Hash == "":
		status, r.Changes = "not trusted", true
	case old.Hash != f.hash() || scripts.changed() != "":
		status, r.Changes = "changed since it was trusted", true
	}
	r.printf("%s (%s)", f.name, status)
	r.listSettings(f, old)
	r.listScripts(scripts, old.Hash != "")
	r.listUnhonoured(f)

	now := approval.TrustedFile{Hash: f.hash(), Settings: f.Shared, Scripts: scripts.existing()}
	switch {
	case f.Empty():
	case f.isUsers():
		for path, hash := range old.Scripts { // its hooks may name scripts in other workspaces too
			if _, seen := scripts.hashes[path]; !seen && isFile(path) {
				now.Scripts[path] = hash
			}
		}
		r.user.Files[f.name] = now
	default:
		r.place.Files[f.name] = now
	}
}

// listSettings marks with + and - what differs from a record.
func (r *Review) listSettings(f file, old approval.TrustedFile) {
	now, before := r.entries(f.name, f.Shared), r.entries(f.name, old.Settings)
	kept := map[string]bool{}
	for _, entry := range common(now, before) {
		kept[entry] = true
	}
	for _, entry := range now {
		r.printf("%s %s", marker(old.Hash != "" && !kept[entry], "+"), entry)
	}
	for _, entry := range before {
		if !kept[entry] {
			r.printf("- %s", entry)
		}
	}
}

func marker(on bool, sign string) string {
	if on {
		return sign
	}
	return " "
}

func (r *Review) entries(name string, s config.Shared) (entries []string) {
	if s.DisableAllHooks {
		entries = append(entries, "disableAllHooks: no hook runs, not even your own")
	}
	for _, h := range s.Hooks {
		when, where := strings.TrimSpace(string(h.Event)+" "+h.Matcher), "on the host"
		if h.If != "" {
			when += " if " + h.If
		}
		if r.trust.newHook(h, name).Jailed() {
			where = "where the agent's commands run"
		}
		entries = append(entries, fmt.Sprintf("hook   %s, %s: %s", when, where, h.Line()))
	}
	add := func(kind string, rules ...[]string) {
		for _, rule := range slices.Concat(rules...) {
			entries = append(entries, fmt.Sprintf("%-6s %s", kind, rule))
		}
	}
	add("deny", s.Permissions.Deny, s.Deny)
	add("ask", s.Permissions.Ask)
	add("allow", s.Permissions.Allow, s.Allow)
	return entries
}

func (r *Review) listScripts(scripts *hasher, compare bool) {
	for _, path := range slices.Sorted(maps.Keys(scripts.hashes)) {
		now, before, name := scripts.hashes[path], scripts.trusted[path], r.trust.ws.Show(path)
		switch {
		case now != "":
			r.printf("%s script %s (%.12s)", marker(compare && now != before, "+"), name, now)
		case before != "":
			r.printf("- script %s", name)
		}
	}
}

func (r *Review) listUnhonoured(f file) {
	_, unhonoured := f.translate(r.trust.ws, f.Permissions)
	for _, rule := range slices.Concat(f.Deny, f.Allow) {
		if err := gate.CheckRule(rule); err != nil {
			unhonoured = append(unhonoured, err)
		}
	}
	texts := slices.Clone(f.Ignored)
	for _, err := range unhonoured {
		texts = append(texts, err.Error())
	}
	if len(f.Refused) > 0 {
		texts = append(texts, refusal(f))
	}
	for _, text := range texts {
		r.printf("  not honoured: %s", text)
	}
	r.Unhonoured += len(texts)
	if len(f.Unread) > 0 {
		r.printf("  not read: %s", strings.Join(f.Unread, ", "))
	}
}

func refusal(f file) string {
	return strings.Join(f.Refused, ", ") +
		": only your own config.json and flags set a provider, a key command or the mode"
}

// addOwnScripts lists the scripts of config.json's hooks, if one has changed during the session.
func (r *Review) addOwnScripts() {
	scripts := newHasher(r.trust.ws, r.before.ownScripts)
	for _, h := range r.before.hooks {
		if h.File == ownFile {
			_ = scripts.hook(h) // Check meets the same limit, and reports it
		}
	}
	if scripts.changed() != "" {
		r.Changes = true
		r.printf("%s (a script of its hooks has changed)", ownFile)
		r.listScripts(scripts, true)
	}
}

// addWanted adds the imports and the allowed-tools that the session has come across to those already trusted.
func (r *Review) addWanted() {
	old := r.before.place
	imports, tools := slices.Clone(old.Imports), map[string][]string{}
	maps.Copy(tools, old.Tools)
	maps.DeleteFunc(tools, func(path string, _ []string) bool { return !isFile(path) })
	for path := range r.trust.wantedImports.Range {
		imports = append(imports, path.(string))
	}
	for path, wanted := range r.trust.wantedTools.Range {
		tools[path.(string)] = wanted.([]string)
	}
	r.place.Imports, r.place.Tools = slices.Compact(slices.Sorted(slices.Values(imports))), tools

	status := func(trusted bool) string {
		if trusted {
			return "trusted"
		}
		r.Changes = true
		return "not trusted"
	}
	for _, path := range r.place.Imports {
		r.printf("import of %s, from outside the workspace (%s)", path, status(slices.Contains(old.Imports, path)))
	}
	for _, path := range slices.Sorted(maps.Keys(tools)) {
		r.printf("%s (%s)", r.trust.ws.Show(path), status(slices.Equal(old.Tools[path], tools[path])))
		r.printf("  allowed-tools %s", strings.Join(tools[path], ", "))
	}
}
