package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"cell/internal/app"
	"cell/internal/app/input"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/ui/headless"
)

func (f *flags) headlessUI(unheard func()) *headless.UI {
	return headless.New(headless.Options{
		Stdout: os.Stdout, Stderr: os.Stderr, Unheard: unheard,
		JSON: f.json, Color: f.colour(os.Stderr),
	})
}

func runHeadless(ctx context.Context, f *flags) int {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ui := f.headlessUI(func() { cancel(signalled(syscall.SIGPIPE)) })
	outcome, err := headlessTurn(ctx, f, ui)
	return finish(ctx, ui, outcome, err)
}

func headlessTurn(ctx context.Context, f *flags, ui *headless.UI) (outcome chat.Outcome, err error) {
	warn := warnTo(ui.Sink)
	host, cfg, err := start(f, os.Stderr, warn)
	if err != nil {
		return outcome, err
	}
	defer host.Close()

	in, err := f.input(ctx, warn)
	empty := in.Words == "" && in.Literal == ""
	switch {
	case err != nil:
		return outcome, err
	case in.Kind() == input.Command:
	case empty && f.setsUp() && !f.given("prompt"):
		return chat.Outcome{Ending: chat.Answered}, nil
	case empty:
		return outcome, errors.New(`there is no message: give one with -p "…" or on stdin`)
	case cfg.Current() == nil:
		return outcome, errors.New(noProvider)
	}

	f.app.OneShot = true
	a, err := app.Open(ctx, host, cfg, f.appOptions(ui.Sink, ui.Ask))
	if err != nil {
		return outcome, err
	}
	outcome, err = ui.Run(ctx, a, in)
	a.Session().Team.Wait(ctx)
	ui.Waiting = a.Session().Team.Waiting()
	if f.app.KeepJobs {
		err = cmp.Or(err, keepJobs(a))
	}
	stopped := a.Session().Spending.StoppedJob()
	if stopped != nil && outcome.Ending == chat.Answered {
		outcome.Ending, outcome.Err = chat.Stalled, stopped
	}
	return outcome, cmp.Or(err, a.Close(), cancelled(ctx, outcome))
}

// keepJobs leaves the background commands running, and names them on stderr.
func keepJobs(a *app.App) (err error) {
	for _, kept := range a.Session().Main.KeepBackground() {
		if kept.Err != nil {
			err = errors.Join(err, errors.New(kept.String()))
			continue
		}
		fmt.Fprintln(os.Stderr, "cell:", untrusted.Printable(kept.String()))
	}
	return err
}

// cancelled reports a signal that came after the turn, while teams were running.
func cancelled(ctx context.Context, outcome chat.Outcome) error {
	if outcome.Ending == chat.Cancelled {
		return nil
	}
	return ctx.Err()
}

const noProvider = `no provider is set up. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or run one of:
  cell --provider anthropic --key - -p hello
  cell --base http://localhost:8080/v1 -p hello`

// finish shows how a run ended, and returns its exit code.
func finish(ctx context.Context, ui *headless.UI, outcome chat.Outcome, err error) int {
	switch {
	case err != nil && ctx.Err() != nil:
		outcome.Ending, outcome.Err = chat.Cancelled, context.Cause(ctx)
	case err != nil:
		outcome.Ending, outcome.Err = chat.Failed, err
	}
	code := exitCode(ctx, outcome.Ending)
	if code == 0 && len(ui.Waiting) > 0 {
		code = exitCode(ctx, chat.Refused) // a waiting job needs a person, as a refused call does
	}
	if err := ui.Finish(outcome); err != nil && code == 0 {
		fmt.Fprintln(os.Stderr, "cell:", err)
		return 1
	}
	return code
}
