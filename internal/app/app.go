// Package app is a live session: it wires the loop to its model, tools, gate
// and transcript, and knows what is busy. A front end holds an [App], gives it
// input, shows its events and answers its questions.
package app

import (
	"fmt"
	"sync"

	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/state/session"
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

	Allow     []string // rules for this run
	MaxRounds int
	// MCPServers are an editor's, besides those in the config.
	MCPServers map[string]config.MCPServer
	NoSave     bool // changed settings last for this run

	Sink chat.Sink
	Ask  chat.Asker
}

// App is one conversation at a time, and the settings it runs under. Its
// methods may be called from any goroutine.
type App struct {
	*Host
	options Options
	asking  chan struct{} // held while a question is open
	warned  sync.Map      // the texts of warnOnce

	mu     sync.Mutex
	config *config.Config // replaced, never changed
	live   *live
	model  openModel
	busy   string // what holds the conversation, if anything does
}

// Open starts or resumes a session. It makes no request.
func Open(host *Host, cfg *config.Config, o Options) (*App, error) {
	a := &App{Host: host, options: o, config: cfg, asking: make(chan struct{}, 1)}
	if err := a.checkRules(); err != nil {
		return nil, err
	}
	s, err := a.firstSession()
	if err != nil {
		return nil, err
	}
	if err := a.enter(s); err != nil {
		return nil, err
	}
	return a, nil
}

// Session returns the session that is open now.
func (a *App) Session() *session.Session { return a.current().Session }

func (a *App) current() *live {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.live
}

// claim takes the conversation for one job, until release is called.
func (a *App) claim(job string) (release func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.busy != "" {
		return nil, fmt.Errorf("%s is running; wait for it, or cancel it", a.busy)
	}
	a.busy = job
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.busy = ""
	}, nil
}

func (a *App) say(text string) { a.tell(chat.Info{Text: text}) }

// Warn shows the person a warning, and logs it.
func (a *App) Warn(text string) { a.tell(chat.Info{Text: text, Warning: true}) }

func (a *App) warnOnce(text string) {
	if _, said := a.warned.LoadOrStore(text, true); !said {
		a.Warn(text)
	}
}

func (a *App) tell(info chat.Info) {
	if info.Warning {
		a.Log.Warnf("core", "%s", info.Text)
	}
	var from chat.Source
	if l := a.current(); l != nil {
		from.Session = l.ID
	}
	a.options.Sink(chat.Event{Source: from, What: info})
}

// Close ends the session's commands and saves it. Any turn must have ended.
func (a *App) Close() error {
	err := a.current().close()
	a.saveUsage()
	return err
}

func (a *App) saveUsage() {
	if err := a.Usage.Flush(); err != nil {
		a.warnOnce("usage was not saved: " + err.Error())
	}
}
