package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"cell/internal/app"
	"cell/internal/sys/crash"
	"cell/internal/ui/setup"
	"cell/internal/ui/term"
)

// interactive reports whether a person is there to type.
func (f *flags) interactive() bool {
	return !f.given("prompt") && !f.json && !f.stdin && isTerminal(os.Stdin)
}

func (f *flags) terminalUI() *term.UI {
	return term.New(term.Options{
		In: os.Stdin, Out: os.Stdout, Verbose: f.verbose,
		Color: f.colour(os.Stdout), Dumb: os.Getenv("TERM") == "dumb" || !isTerminal(os.Stdout),
	})
}

func converse(ctx context.Context, f *flags, ui *term.UI) error {
	f.app.Interactive = true
	ctx = ui.Guarded(ctx)
	defer crash.Guard(ctx)
	host, cfg, err := start(f, ui, warnTo(ui.Sink))
	if err != nil {
		return err
	}
	defer host.Close()

	a, err := app.Open(ctx, host, cfg, f.appOptions(ui.Sink, ui.Ask))
	if err != nil {
		return err
	}
	if cfg.Current() == nil {
		if err := setup.Run(ctx, a, os.Stdin, os.Stdout); err != nil {
			return errors.Join(err, a.Close())
		}
	}
	return cmp.Or(ui.Run(ctx, a), a.Close())
}
