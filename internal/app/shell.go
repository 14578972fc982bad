package app

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"strings"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/untrusted"
	"cell/internal/tool"
)

// Shell runs the person's own command, so with no gate, jail or undo record, and
// adds it and its output to the conversation. A command that fails or is stopped
// is not an error: its events and the note say so.
func (s *Session) Shell(ctx context.Context, line string) error {
	line = strings.TrimSpace(line)
	if line == "" {
		return errors.New("there is no command to run; write one as in !ls")
	}
	runner := s.Main.calls
	runner.Tools, runner.ByUser = tool.NewBox(bang{s.Main.shell}), true
	runner.Adviser, runner.Checks, runner.Wrappers = nil, []call.Check{onTheHost}, nil
	outcome := runner.Run(ctx, call.NewRequest("user_"+rand.Text(), "!", untimed(line)))

	// The note speaks for cell, so neither the command nor its output may close it.
	note := "The user ran this command:\n" + line + "\n" + untrusted.Wrap("exec", line, outcome.Body)
	return s.add(ctx, chat.Note(untrusted.EscapeTag("cell-note", note)))
}

// bang is exec under the name that the person calls it by.
type bang struct{ tool.Tool }

func (b bang) Spec() chat.ToolSpec {
	spec := b.Tool.Spec()
	spec.Name = "!"
	return spec
}

func onTheHost(_ context.Context, c *call.Call) error {
	c.Plan.Effects.Command.Where = effect.Unconfined
	return nil
}

type execArguments struct {
	Cmd     string `json:"cmd"`
	Timeout int    `json:"timeout"`
}

// untimed gives a command the longest timeout that exec allows.
func untimed(line string) execArguments { return execArguments{Cmd: line, Timeout: math.MaxInt32} }
