package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"cell/internal/app"
	"cell/internal/model/provider"
	"cell/internal/state/config"
)

// flags is the command line.
type flags struct {
	set     *pflag.FlagSet
	release string // what --version prints

	setup                       provider.Setup
	key, think, system, sandbox string
	app                         app.Options

	prompt, maxCost                 string
	json, stdin, yes                bool
	noColor, verbose, version, help bool
	selftest, acp, login            bool
}

func newFlags() *flags {
	f := &flags{set: pflag.NewFlagSet("cell", pflag.ContinueOnError)}
	s := f.set
	s.SortFlags = false
	s.SetOutput(io.Discard)

	s.StringVarP(&f.prompt, "prompt", "p", "", "run one turn on `TEXT` and exit")
	s.BoolVar(&f.json, "json", false, "headless: print events, one JSON object a line")
	s.BoolVar(&f.stdin, "stdin", false, "headless: wait for stdin, however slow")
	s.BoolVar(&f.app.KeepJobs, "keep-jobs", false, "headless: leave background jobs running at the end")
	s.BoolVar(&f.app.KeepAll, "keep-all", false, "as --keep-jobs, and leave what other commands started too")
	s.BoolVarP(&f.app.Continue, "continue", "c", false, "resume the session last used in this directory")
	s.BoolVar(&f.app.New, "new", false, "start a new session")
	s.StringVar(&f.app.Session, "session", "", "resume the session with this `ID`, or a unique prefix or tail")

	s.StringVar(&f.setup.Provider, "provider", "", "select the provider `NAME`, or create it from a preset or --base")
	s.StringVar(&f.setup.Base, "base", "", "the provider's base `URL`")
	s.StringVar(&f.setup.APIStyle, "api-style", "", "its `STYLE`: openai-chat, openai-responses or anthropic")
	s.StringVar(&f.setup.Proxy, "proxy", "", "its HTTP(S) or SOCKS proxy `URL`")
	s.StringVar(&f.key, "key", "", "store its API `KEY` in the vault; - asks without echo")
	s.StringVar(&f.setup.Model, "model", "", "the `MODEL` to use")
	s.StringVar(&f.think, "think", "", "reasoning `LEVEL`: auto, off, low, med, high or max")
	s.StringVar(&f.system, "system", "", "replace the system prompt with `TEXT`")
	s.StringVar(&f.sandbox, "sandbox", "", "the `MODE`: auto, plan, read-only, edit-only or full-access")
	s.BoolVar(&f.app.NoSave, "no-save", false, "keep the settings above for this run only")

	s.StringArrayVar(&f.app.Added, "add-dir", nil, "count `DIR` as workspace too; repeatable")
	s.StringArrayVar(&f.app.Allow, "allow", nil, "run commands that start with `RULE` unasked; repeatable")
	s.BoolVar(&f.yes, "yes", false, "approve everything but leaving the jail")
	s.BoolVar(&f.app.Trust, "trust", false, "apply the project's hooks and rules for this run, as /trust does")
	s.IntVar(&f.app.MaxRounds, "max-rounds", 0, "stop a turn after `N` rounds")
	s.StringVar(&f.maxCost, "max-cost", "", "stop a turn, children included, once it has cost `USD`")

	s.BoolVar(&f.noColor, "no-color", false, "print no colour")
	s.BoolVar(&f.verbose, "verbose", false, "show the log's lines too")
	s.BoolVar(&f.acp, "acp", false, "serve an editor: the Agent Client Protocol on stdio")
	s.BoolVar(&f.login, "login", false, "set up a provider, or give it a new key, and exit")
	s.BoolVar(&f.selftest, "selftest", false, "check that cell works here, with no key or network")
	s.BoolVar(&f.version, "version", false, "print the version")
	s.BoolVarP(&f.help, "help", "h", false, "print this help")
	return f
}

// FlagSet returns the flags, for the man page and the shell completions.
func FlagSet() *pflag.FlagSet { return newFlags().set }

func (f *flags) parse(args []string) error {
	if err := f.set.Parse(args); err != nil {
		f.json = slices.Contains(args, "--json") // it may come after the bad flag
		unknown, ok := errors.AsType[*pflag.NotExistError](err)
		if ok && instead(unknown.GetSpecifiedName()) != "" {
			return fmt.Errorf("%w; cell has %s", err, instead(unknown.GetSpecifiedName()))
		}
		return fmt.Errorf("%w; see cell --help", err)
	}
	keep := "--keep-jobs"
	if f.app.KeepAll {
		keep, f.app.KeepJobs = "--keep-all", true
	}
	o := f.app
	switch {
	case f.set.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; give a task as -p %q", f.set.Arg(0), strings.Join(f.set.Args(), " "))
	case o.New && o.Continue, o.Session != "" && (o.New || o.Continue):
		return errors.New("give only one of --new, --continue and --session")
	case f.given("session") && o.Session == "":
		return errors.New("--session needs an id")
	case o.KeepJobs && runtime.GOOS == "windows":
		return errors.New(keep + " is not available on Windows")
	case o.KeepJobs && (f.acp || f.interactive()):
		return errors.New(keep + " is for headless runs; give a task with -p")
	case f.login && (f.given("prompt") || f.json || f.stdin || f.selftest):
		return errors.New("--login only signs in; give the task in a run of its own")
	case o.MaxRounds < 0:
		return errors.New("--max-rounds cannot be negative")
	case f.given("max-cost"):
		dollars, err := config.ParseMaxCost(f.maxCost)
		if err != nil {
			return fmt.Errorf("--max-cost: %w", err)
		}
		f.app.MaxCost = dollars
	}
	return nil
}

// instead returns cell's counterpart of a flag of Claude Code's or Codex's, or "".
func instead(flag string) string {
	return map[string]string{
		"resume": "--session ID, and /resume at the prompt", "print": "-p", "output-format": "--json",
		"permission-mode": "--sandbox MODE", "full-auto": "--sandbox auto", "dangerously-skip-permissions": "--yes",
		"allowedTools": "--allow", "allowed-tools": "--allow", "effort": "--think", "system-prompt": "--system",
		"max-turns": "--max-rounds", "max-budget-usd": "--max-cost",
	}[flag]
}

func (f *flags) given(name string) bool { return f.set.Changed(name) }

func (f *flags) usage() string {
	const boolValue = "[=true|false]" // pflag puts it after every switch
	return `cell is a terminal coding agent.

Usage:
  cell [flags]                     talk at a prompt
  cell -p "fix the failing test"   run one turn and exit
  git diff | cell -p "review this"

Flags:
` + strings.ReplaceAll(f.set.FlagUsages(), boolValue, strings.Repeat(" ", len(boolValue)))
}
