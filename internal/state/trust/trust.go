// Package trust decides which hooks and permission rules apply, of those that a
// repository or another agent's settings hold.
//
// Nothing applies until a person has seen it in a [Review] and accepted that. From then on
// an edit can only take away: a hook or an allow rule applies while it is both in the file
// and in the record, and the record's deny and ask rules apply whatever the file says.
package trust

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"cell/internal/safety/gate/permit"
	"cell/internal/state/approval"
	"cell/internal/state/config"
	"cell/internal/sys/workspace"
)

// Options are what a [Trust] is made from.
type Options struct {
	Workspace *workspace.Workspace
	// Own are the hooks of the user's config.json. They need no trust, but the scripts that
	// they name in the workspace must stay as they are.
	Own config.Hooks
	// NoHooks is that file's disableAllHooks.
	NoHooks bool
	Path    string // the PATH that hooks run with
	Run     *Run
}

// Run holds what is trusted until the process ends. The zero value holds nothing.
type Run struct {
	trusted  sync.Map // of approval.Trusted, by approval.Trust
	accepted sync.Map // the approval.Trust values that [Review.AcceptForRun] has covered
}

// Trust is the trust of one session. Its methods may be called from any goroutine.
type Trust struct {
	options     Options
	ws          *workspace.Workspace
	place, user approval.Trust
	state       atomic.Pointer[state]

	wantedImports sync.Map // of bool, by path
	wantedTools   sync.Map // of []string, by path
}

// state is what is in force. It is replaced, never changed.
type state struct {
	place, user approval.Trusted
	files       []file
	hooks       []Hook
	ownScripts  map[string]string
	rules       Rules
	err         error // of reading the record
}

// Rules are the permission rules in force.
type Rules struct {
	Permissions permit.Rules
	Allow, Deny []string // in cell's own form
}

// Open reads the settings files, and the record of what was trusted.
func Open(o Options) *Trust {
	saved := approval.For(o.Workspace)
	t := &Trust{options: o, ws: o.Workspace, place: saved.Trust(), user: saved.UserTrust()}
	t.load()
	return t
}

func (t *Trust) recorded(where approval.Trust) (approval.Trusted, error) {
	if trusted, ok := t.options.Run.trusted.Load(where); ok {
		return trusted.(approval.Trusted), nil
	}
	return where.Get()
}

func (t *Trust) load() {
	s := &state{files: readFiles(t.ws)}
	s.place, s.err = t.recorded(t.place)
	if s.err == nil {
		s.user, s.err = t.recorded(t.user)
	}
	own := newHasher(t.ws, nil)
	for _, h := range t.options.Own {
		hook := t.newHook(h, ownFile)
		hook.mentions = slices.DeleteFunc(hook.mentions, func(m mention) bool {
			target, _ := workspace.Real(m.path)
			return !t.ws.Contains(m.path) && !t.ws.Contains(target)
		})
		_ = own.hook(hook) // Check meets the same limit, and reports it
		s.hooks = append(s.hooks, hook)
	}
	s.ownScripts = own.existing()

	noHooks := t.options.NoHooks
	for _, f := range s.files {
		trusted := s.record(f.name).Settings
		noHooks = noHooks || trusted.DisableAllHooks && f.DisableAllHooks
		t.apply(s, f, trusted)
	}
	if noHooks {
		s.hooks = nil
	}
	t.state.Store(s)
}

func (s *state) record(name string) approval.TrustedFile {
	if name == userFile {
		return s.user.Files[name]
	}
	return s.place.Files[name]
}

// apply adds what is in force of one file.
func (t *Trust) apply(s *state, f file, trusted config.Shared) {
	for _, h := range trusted.Hooks {
		hook := t.newHook(h, f.name)
		hook.Suspended = !hasHook(f.Hooks, h)
		if !hook.Suspended || h.Event == config.PreToolUse { // for Check to fail, so that calls ask
			s.hooks = append(s.hooks, hook)
		}
	}
	permissions := trusted.Permissions
	permissions.Allow = common(permissions.Allow, f.Permissions.Allow)
	rules, _ := f.translate(t.ws, permissions) // the review has named the others
	s.rules.Permissions = s.rules.Permissions.With(rules)
	s.rules.Allow = append(s.rules.Allow, common(trusted.Allow, f.Allow)...)
	s.rules.Deny = append(s.rules.Deny, trusted.Deny...)
}

func common(a, b []string) []string {
	b = slices.Sorted(slices.Values(b))
	return slices.DeleteFunc(slices.Clone(a), func(text string) bool {
		_, found := slices.BinarySearch(b, text)
		return !found
	})
}

// InForce returns the rules, which must not be changed.
func (t *Trust) InForce() Rules { return t.state.Load().rules }

// Hooks returns the hooks of config.json and the trusted ones. Each must pass [Trust.Check] just before it runs.
func (t *Trust) Hooks() []Hook { return t.state.Load().hooks }

// Check says how a hook has changed since it was trusted, if it has. Such a hook must
// not run, and if it is a guard, the calls that it matches must be asked about.
func (t *Trust) Check(h Hook) error { return t.CheckIn(t.ws, h) }

// CheckIn is Check for a hook that would run the scripts of a private view.
func (t *Trust) CheckIn(view *workspace.Workspace, h Hook) error {
	s := t.state.Load()
	trusted := s.ownScripts
	if h.File != ownFile {
		if !hasHook(readFile(t.ws, h.File).Hooks, h.Hook) {
			return errors.New(h.File + " has changed since it was trusted; review it with /trust")
		}
		trusted = s.record(h.File).Scripts
	}
	now := newHasher(view, trusted)
	if err := now.hook(h); err != nil {
		return err
	}
	path := now.changed()
	if path != "" {
		return fmt.Errorf("%s has changed since it was trusted; review it with /trust", t.ws.Show(path))
	}
	return nil
}

// MayImport reports whether the project's instructions may import a resolved path
// outside the workspace. Either way, the next review lists it.
func (t *Trust) MayImport(path string) bool {
	t.wantedImports.Store(path, true)
	return slices.Contains(t.state.Load().place.Imports, path)
}

// MayGrant reports whether a command file of the project's may have these
// allowed-tools. Either way, the next review lists them.
func (t *Trust) MayGrant(path string, tools []string) bool {
	if len(tools) == 0 {
		return true
	}
	t.wantedTools.Store(path, tools)
	return slices.Equal(t.state.Load().place.Tools[path], tools)
}
