// Package cli is the command line: flags, signals, the choice of front end and
// the exit code.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"golang.org/x/term"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/safety/jail"
	"cell/internal/safety/untrusted"
	"cell/internal/state/config"
	"cell/internal/tool/shell"
	"cell/internal/ui/selftest"
	termui "cell/internal/ui/term"
)

// Main runs cell, and returns its exit code. An empty version is taken from the
// build information.
func Main(version string, args []string) int {
	code, handled := jail.Main(args)
	if handled {
		return code
	}
	code, handled = shell.Main(args)
	if handled {
		return code
	}
	defer termui.EnableEscapes(os.Stderr)() // for colour outside the prompt, as in headless runs
	f := newFlags()
	if err := f.parse(args); err != nil {
		return finish(context.Background(), f.headlessUI(func() {}), chat.Outcome{}, err)
	}
	version = cmp.Or(version, buildVersion())
	f.release = version
	switch {
	case f.help:
		fmt.Print(f.usage())
		return 0
	case f.version:
		fmt.Println("cell", version)
		return 0
	case f.login:
		return untilSignalled(nil, func(ctx context.Context) int { return report(ctx, login(ctx, f)) })
	case f.acp:
		return untilSignalled(nil, func(ctx context.Context) int { return report(ctx, serveEditor(ctx, f, version)) })
	case f.selftest:
		return untilSignalled(nil, runSelftest)
	}
	if f.interactive() {
		ui := f.terminalUI()
		return untilSignalled(ui.Lent, func(ctx context.Context) int { return report(ctx, converse(ctx, f, ui)) })
	}
	return untilSignalled(nil, func(ctx context.Context) int { return runHeadless(ctx, f) })
}

func runSelftest(ctx context.Context) int {
	switch {
	case selftest.Run(ctx, os.Stdout, os.Environ()):
		return 0
	case ctx.Err() != nil:
		return exitCode(ctx, chat.Cancelled)
	}
	return 1
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

// start opens the data root, and applies the flags to its settings.
func start(f *flags, mirror io.Writer, warn func(string)) (*app.Host, *config.Config, error) {
	home, _ := os.UserHomeDir()
	if home == "" && os.Getenv("CELL_HOME") == "" {
		return nil, nil, errors.New("there is no home folder: set HOME or CELL_HOME")
	}
	root := config.Root(os.Getenv, home)
	cfg, warnings, err := config.Load(root)
	if err != nil {
		return nil, nil, err
	}
	if !f.verbose {
		mirror = nil
	}
	host := app.NewHost(root, home, os.Environ(), cfg, mirror)
	host.Version = f.release
	host.Log.Infof("boot", "pid=%d interactive=%t", os.Getpid(), f.app.Interactive)
	notes, err := f.apply(host, cfg)
	if err != nil {
		host.Close()
		return nil, nil, err
	}
	for _, text := range append(warnings, notes...) {
		warn(text)
	}
	provider.FromEnvironment(cfg, os.Getenv)
	return host, cfg, nil
}

func warnTo(sink chat.Sink) func(string) {
	return func(text string) { sink(chat.Event{What: chat.Info{Text: text, Warning: true}}) }
}

// appOptions joins a front end to the flags. --yes answers ahead of it.
func (f *flags) appOptions(sink chat.Sink, ask chat.Asker) app.Options {
	o := f.app
	o.Dir, o.Sink, o.Yes = ".", sink, f.yes
	o.Ask = func(ctx context.Context, q chat.Question) chat.Answer {
		if f.yes && !q.PersonOnly {
			return chat.Answer{Verdict: chat.Yes, ByFlag: true}
		}
		return ask(ctx, q)
	}
	return o
}

// report returns the exit code of a front end that has no outcome of its own.
func report(ctx context.Context, err error) int {
	switch {
	case ctx.Err() != nil:
		return exitCode(ctx, chat.Cancelled)
	case err != nil:
		fmt.Fprintln(os.Stderr, "cell:", untrusted.Printable(err.Error()))
		return 1
	}
	return 0
}

// exitCode is how scripts tell the endings apart.
func exitCode(ctx context.Context, ending chat.Ending) int {
	switch ending {
	case chat.Answered:
		return 0
	case chat.Refused:
		return 3
	case chat.Stalled:
		return 4
	case chat.Cancelled:
		if s, ok := errors.AsType[signalled](context.Cause(ctx)); ok {
			return s.exitCode()
		}
	}
	return 1
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (f *flags) colour(on *os.File) bool {
	return !f.noColor && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && isTerminal(on)
}
