// Command eval runs ten small coding tasks through cell or pi against a model, and prints
// what was solved and what it took. See docs/evaluation.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// keyVariable holds the provider's key. A local server needs none.
const keyVariable = "EVAL_API_KEY"

// settings are the flags and the key.
type settings struct {
	agent, bin, out, only        string
	base, model, style, key      string
	rounds, replyTokens, context int
	timeout                      time.Duration
	prices                       prices
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := evaluate(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) (settings, error) {
	s := settings{key: os.Getenv(keyVariable)}
	flags := flag.NewFlagSet("eval", flag.ContinueOnError)
	flags.StringVar(&s.agent, "agent", "cell", "cell or pi")
	flags.StringVar(&s.bin, "bin", "", "the agent's executable (default: its name, on PATH)")
	flags.StringVar(&s.out, "out", filepath.Join("dist", "eval"), "the folder for transcripts")
	flags.StringVar(&s.only, "only", "", "tasks to run, separated by commas (default: all)")
	flags.StringVar(&s.base, "base", "", "the provider's base URL; its key is read from "+keyVariable)
	flags.StringVar(&s.model, "model", "", "the model's name")
	flags.StringVar(&s.style, "style", "openai-chat", "openai-chat, openai-responses or anthropic")
	flags.IntVar(&s.rounds, "rounds", 15, "most replies in a task")
	flags.IntVar(&s.replyTokens, "reply-tokens", 4096, "most tokens in a reply")
	flags.IntVar(&s.context, "context", 128000, "the model's context window, in tokens")
	flags.DurationVar(&s.timeout, "timeout", 5*time.Minute, "most time for a task")
	flags.Var(&s.prices, "prices", "US dollars for a million tokens: `input,output,cache-read,cache-write`")
	if err := flags.Parse(args); err != nil {
		return s, err
	}

	switch {
	case flags.NArg() > 0:
		return s, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case s.base == "" || s.model == "":
		return s, errors.New("-base and -model are required")
	case piAPI(s.style) == "":
		return s, fmt.Errorf("-style %q is not openai-chat, openai-responses or anthropic", s.style)
	case s.rounds < 1 || s.replyTokens < 1 || s.context < 1 || s.timeout <= 0:
		return s, errors.New("-rounds, -reply-tokens, -context and -timeout must be positive")
	}
	if s.key == "" {
		s.key = "no-key-is-needed" // pi offers no model that lacks one
	}
	if s.bin == "" {
		s.bin = s.agent
	}
	found, err := exec.LookPath(s.bin)
	if err != nil {
		return s, err
	}
	s.bin, err = filepath.Abs(found)
	return s, err
}

// evaluate prints a row as each task ends. An unsolved task is a result, not an error.
func evaluate(ctx context.Context, args []string, stdout io.Writer) error {
	s, err := parseFlags(args)
	if err != nil {
		return err
	}
	tasks, err := chooseTasks(s.only)
	if err != nil {
		return err
	}
	agent, err := newAgent(s)
	if err != nil {
		return err
	}
	// Every task gets the same paths, so that a server's prompt cache serves them all.
	root, err := os.MkdirTemp("", "eval")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)

	report := newReport(stdout, s.prices)
	for _, t := range tasks {
		result, err := attempt(ctx, s, agent, box(root), t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		report.add(t.name, result)
	}
	report.printTotal()
	return nil
}
