package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/ui/setup"
	"cell/internal/ui/term"
	"cell/internal/untrusted"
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

func runInteractive(ctx context.Context, f *flags, ui *term.UI) int {
	err := converse(ctx, f, ui)
	switch {
	case ctx.Err() != nil:
		return exitCode(ctx, chat.Cancelled)
	case err != nil:
		fmt.Fprintln(os.Stderr, "cell:", untrusted.Printable(err.Error()))
		return 1
	}
	return 0
}

func converse(ctx context.Context, f *flags, ui *term.UI) error {
	f.app.Interactive = true
	host, cfg, err := start(f, ui, warnTo(ui.Sink))
	if err != nil {
		return err
	}
	defer host.Close()

	a, err := app.Open(host, cfg, f.appOptions(ui.Sink, ui.Ask))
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
