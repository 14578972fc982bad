// Package app wires the layers below it into a running cell.
//
// A [Host] is what one process shares. An [App] is one front end's settings and
// the session that it has open. A [Session] is one live conversation, and makes
// every [Agent] that works in it. Package input is the way in for what a person types.
package app

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/state/config"
	"cell/internal/state/session"
	"cell/internal/state/settings"
	"cell/internal/sys/workspace"
)

// Options say which session to open, and how this run differs from the config.
type Options struct {
	Dir   string   // where cell was started
	Added []string // more folders that count as workspace

	Session  string // the id, or a prefix, of a session to resume
	Continue bool   // resume the session last used in Dir
	New      bool
	// Interactive makes the default to resume Dir's last interactive session,
	// and not to start a new one.
	Interactive bool
	// OneShot says that cell exits after one input.
	OneShot bool

	Allow     []string // rules for this run
	Trust     bool     // the hooks and rules that are there now apply for this run
	MaxRounds int
	MaxCost   float64 // US dollars; overrides the config unless it is zero
	// KeepJobs prepares background commands for [Agent.KeepBackground].
	KeepJobs bool
	// KeepAll, with KeepJobs, also keeps what the other commands left running.
	KeepAll bool
	// MCPServers are an editor's, besides those in the config.
	MCPServers map[string]config.MCPServer
	NoSave     bool // changed settings last for this run

	Sink chat.Sink
	Ask  chat.Asker
	// Yes says that Ask approves all but what only a person can, with no prompt.
	Yes bool
}

// App is one session at a time, and the settings it runs under. Its methods may
// be called from any goroutine.
type App struct {
	*Host
	Settings *settings.Settings
	Models   *provider.Models
	Editor   provider.Editor

	options Options
	asking  chan struct{} // held while a question is open
	warned  sync.Map      // the texts of warnOnce
	session atomic.Pointer[Session]
}

// Open starts or resumes a session. It makes no request. What the session runs
// in the background keeps the values of ctx, and outlives it.
func Open(ctx context.Context, host *Host, cfg *config.Config, o Options) (*App, error) {
	a := &App{Host: host, options: o, asking: make(chan struct{}, 1)}
	a.Settings = settings.New(settings.Options{
		Root: host.Root, Config: cfg, Allow: o.Allow, NoSave: o.NoSave, Log: host.Log,
	})
	a.Models = &provider.Models{Pool: host.Providers, Settings: a.Settings, Warn: a.Warn}
	a.Editor = provider.Editor{Pool: host.Providers, Settings: a.Settings, Vault: host.Vault}
	if err := a.Settings.CheckRules(a.Warn); err != nil {
		return nil, err
	}
	stored, err := a.firstSession()
	if err != nil {
		return nil, err
	}
	if err := a.enter(ctx, stored, ""); err != nil {
		return nil, err
	}
	return a, nil
}

// firstSession opens the session that the options ask for.
func (a *App) firstSession() (*session.Session, error) {
	o := a.options
	dir, err := workspace.Real(o.Dir)
	if err != nil {
		return nil, err
	}
	switch {
	case o.Session != "":
		id, err := a.Sessions.Find(o.Session)
		if err != nil {
			return nil, err
		}
		return a.Sessions.Open(id, dir)
	case o.Continue:
		if id := a.Sessions.Latest(dir); id != "" {
			return a.Sessions.Open(id, dir)
		}
		a.say(fmt.Sprintf("no session to continue in %s; starting a new one", dir))
	case o.Interactive && !o.New:
		if id := a.Config().ActiveSessions[session.Key(dir)]; a.Sessions.Exists(id) {
			stored, err := a.Sessions.Open(id, dir)
			if !errors.Is(err, session.ErrBusy) {
				return stored, err
			}
			a.say(err.Error() + "; starting a new one")
		}
	}
	return a.Sessions.Create(dir)
}

// Session returns the session that is open now.
func (a *App) Session() *Session { return a.session.Load() }

// Config returns the settings in force, which must not be changed.
func (a *App) Config() *config.Config { return a.Settings.Config() }

// Close ends the session's commands and saves it. Any turn must have ended.
func (a *App) Close() error {
	reason := "other"
	if a.options.Interactive {
		reason = "prompt_input_exit"
	}
	err := a.Session().close(reason)
	a.saveUsage()
	return err
}

func (a *App) saveUsage() {
	if err := a.Usage.Flush(); err != nil {
		a.warnOnce("usage was not saved: " + err.Error())
	}
}

// Warn shows the person a warning, and logs it.
func (a *App) Warn(text string) {
	a.Log.Warnf("core", "%s", text)
	a.tell(chat.Info{Text: text, Warning: true})
}

func (a *App) warnOnce(text string) {
	_, said := a.warned.LoadOrStore(text, true)
	if !said {
		a.Warn(text)
	}
}

func (a *App) say(text string) { a.tell(chat.Info{Text: text}) }

func (a *App) tell(info chat.Info) {
	var from chat.Source
	if s := a.Session(); s != nil {
		from.Session = s.ID
	}
	a.options.Sink(chat.Event{Source: from, What: info})
}
