// Package settings is the configuration that is in force, and changes to it.
//
// What is in force can differ from config.json: by flags, by the environment, and
// by what other processes have saved since. So a change is a function, which is
// applied to both.
package settings

import (
	"sync"

	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/sys/store"
)

// Options are what [Settings] start from.
type Options struct {
	Root   string // the data root
	Config *config.Config
	Allow  []string // rules for this run
	NoSave bool     // changes last for this run
	Log    *store.Log
}

// Settings may be used from any goroutine.
type Settings struct {
	root   string
	noSave bool
	log    *store.Log

	mu       sync.Mutex
	config   *config.Config // replaced, never changed
	runRules []string       // likewise
}

// New touches nothing on disk.
func New(o Options) *Settings {
	return &Settings{root: o.Root, noSave: o.NoSave, log: o.Log, config: o.Config, runRules: o.Allow}
}

// Config returns the settings in force. They must not be changed: see [Settings.Change].
func (s *Settings) Config() *config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config
}

// Saves reports whether changes outlast the run.
func (s *Settings) Saves() bool { return !s.noSave }

// Change saves a change, and puts it in force. change is called more than once,
// each time on another copy.
func (s *Settings) Change(change func(*config.Config) error) error { return s.ChangeThen(change, nil) }

// ChangeThen is Change, for one that goes with a change to another file. then
// makes that one, if settings are saved at all. If either fails, neither happens.
func (s *Settings) ChangeThen(change func(*config.Config) error, then func() error) error {
	if err := change(s.Config().Clone()); err != nil {
		return err
	}
	if s.Saves() {
		if err := config.UpdateThen(s.root, change, then); err != nil {
			return err
		}
	}
	return s.apply(change)
}

// Use changes the settings in force, and saves nothing.
func (s *Settings) Use(change func(*config.Config)) {
	_ = s.apply(func(c *config.Config) error {
		change(c)
		return nil
	})
}

// UseMode is [Settings.Use] for the mode.
func (s *Settings) UseMode(mode chat.Mode) { s.Use(func(c *config.Config) { c.SetMode(mode) }) }

func (s *Settings) apply(change func(*config.Config) error) error {
	s.mu.Lock()
	old, next := s.config, s.config.Clone()
	err := change(next)
	if err == nil {
		s.config = next
	}
	s.mu.Unlock()

	if err == nil {
		s.logChanges(old, next)
	}
	return err
}

func (s *Settings) logChanges(old, next *config.Config) {
	if next.CurrentProvider != old.CurrentProvider {
		s.log.Infof("provider", "name=%s", next.CurrentProvider)
	}
	if next.CurrentModel != old.CurrentModel {
		s.log.Infof("model", "name=%s", next.CurrentModel)
	}
	if next.Think != old.Think {
		s.log.Infof("think", "level=%s", next.Think)
	}
	if next.Mode != old.Mode || next.Autoallow != old.Autoallow {
		s.log.Infof("sandbox", "mode=%s autoallow=%t", next.Mode, next.Autoallow)
	}
}
