// Package setup asks the questions of a first run, before the prompt starts.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/safety/jail"
	"cell/internal/state/config"
)

// ErrLeft says that the person left before the last answer.
var ErrLeft = errors.New("setup was not finished, and nothing was saved; run cell to start again")

// interview is the answers so far.
type interview struct {
	console
	app *app.App

	preset   provider.Preset // zero for a URL of the person's own
	provider config.Provider
	key      string
	model    string
	unasked  bool
}

// Run asks for a service, a key, a model and how commands are approved, and only
// then saves anything. in is a terminal. If ctx ends the questions, a read of in
// is left pending, so the caller should exit.
func Run(ctx context.Context, a *app.App, in *os.File, out io.Writer) error {
	v := &interview{console: console{ctx, in, out}, app: a}
	v.say("Welcome to cell. A few questions first. Enter takes the answer in [brackets]; Ctrl+D leaves.")
	for _, step := range []func() error{v.askService, v.askKey, v.askModel, v.askCommands, v.save} {
		if err := step(); err != nil {
			fmt.Fprintln(out)
			if errors.Is(err, io.EOF) {
				return ErrLeft
			}
			return err
		}
	}
	return nil
}

func (v *interview) askCommands() error {
	status := v.app.Jail()
	if status.Level == jail.None {
		v.say("\ncell will ask before it runs a command (%s).", status.Text)
		return nil
	}
	if v.app.Config().Mode != chat.FullAccess { // the default; any other was the person's choice
		return nil
	}
	v.say("\nHow should commands run? The jail hides your secrets, lets them write only in the project,\n" +
		"and asks you before they reach a new host.")
	if status.Level != jail.Full {
		v.say("On this machine: %s.", status.Text)
	}
	choice, err := v.choose("Commands", "Auto: unasked, in the jail, with /undo (recommended)", "Ask me about each one")
	v.unasked = choice == 0
	return err
}

func (v *interview) save() error {
	if err := v.app.Editor.Add(v.provider, v.key); err != nil {
		return err
	}
	err := v.app.Settings.Change(func(c *config.Config) error {
		c.CurrentModel = v.model
		if v.unasked {
			c.Mode = chat.Auto
		}
		c.Autoallow = v.unasked && c.Mode == chat.EditOnly
		return nil
	})
	if err == nil {
		v.say("\nSettings, keys and sessions live in %s\nTo change your answers, use /provide, /model and /sandbox.\n",
			v.app.Root)
	}
	return err
}
