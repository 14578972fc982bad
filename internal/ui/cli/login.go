package cli

import (
	"context"
	"errors"
	"os"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/ui/setup"
)

// login asks for a provider or its key, and saves the answers. An editor runs it by
// adding --login to the flags that it starts cell with, --acp among them.
func login(ctx context.Context, f *flags) error {
	if !isTerminal(os.Stdin) {
		return errors.New("--login needs a terminal; a script can use --provider NAME --key -")
	}
	host, cfg, err := start(f, os.Stderr, warnOnStderr)
	if err != nil {
		return err
	}
	defer host.Close()
	if !f.setsUp() {
		// A provider that this terminal's environment implies may be unknown to the editor.
		cfg, _, err = config.Load(host.Root)
		if err != nil {
			return err
		}
	}
	a, err := app.Open(ctx, host, cfg, app.Options{Dir: ".", New: true, Sink: func(chat.Event) {}})
	if err != nil {
		return err
	}
	return errors.Join(setup.Login(ctx, a, os.Stdin, os.Stdout), a.Close())
}
