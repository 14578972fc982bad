// Package input is the one way in for what a person or a script sends, from any
// front end:
//
//	/model big     a slash command
//	!git status    the person's own shell command
//	explain @a.go  a message, with a file attached; during a turn, it steers
package input

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"cell/internal/app"
	"cell/internal/chat"
)

// Input is one thing that was sent.
type Input struct {
	// Words are as the person typed them.
	Words string
	// Literal follows a message's words as it is. Nothing in it is a command or a
	// mention, since it may come from a pipe or a file.
	Literal string
	Media   []chat.Media

	// Shell lets the words be a !command. Only the prompt sets it: there, nobody but
	// the person can have written them.
	Shell bool
	// Steer gives a message to the running turn, instead of starting one.
	Steer bool
}

// Kind is what an input asks for.
type Kind int

// The kinds.
const (
	Message Kind = iota
	Command
	ShellCommand
)

// Kind tells them apart. "/usr/bin/x crashes" is a message.
func (in Input) Kind() Kind {
	first := strings.TrimSpace(in.Words)
	if end := strings.IndexFunc(first, unicode.IsSpace); end >= 0 {
		first = first[:end]
	}
	switch {
	case strings.LastIndexByte(first, '/') == 0:
		return Command
	case in.Shell && strings.HasPrefix(in.Words, "!"):
		return ShellCommand
	}
	return Message
}

// Result is what a front end must know of an input that was carried out.
type Result struct {
	// Outcome is set if a turn ran.
	Outcome *chat.Outcome
	// Send is set by a command that stands for a message, which [Dispatch] then sends.
	Send *app.Invocation
	// Words are set by a command that goes on to send them, as a message that was typed.
	Words string
	// Printed is what a command printed, even if it then failed. It may come from
	// a model or a file: the front end makes it safe.
	Printed string
	Diff    bool // Printed holds unified diffs
	Paged   bool // and they are worth a pager, if they are long
	// Follow is set if there is more to come, for a front end at which a person can watch.
	Follow *Follow

	// Draft is text for the person to edit and send again.
	Draft string
	// TooLate says that the turn which a message was to steer had ended.
	TooLate bool
	// Resumed says that another conversation is open now, and is worth recalling.
	Resumed bool
	Exit    bool
}

// Follow is something that goes on after the command that showed its start.
type Follow struct {
	Name string
	// Run shows the rest as it comes, in the form of [Result.Printed], until it ends or ctx is done.
	Run func(ctx context.Context, show func(text string)) error
}

// Commands runs a slash command.
type Commands func(ctx context.Context, a *app.App, line string) (Result, error)

// Dispatch carries out an input, and returns when it has had its effect.
func Dispatch(ctx context.Context, a *app.App, commands Commands, in Input) (Result, error) {
	s := a.Session()
	switch in.Kind() {
	case Command:
		result, err := commands(ctx, a, in.Words)
		if err == nil && result.Words != "" {
			in.Words = result.Words
			break
		}
		if err != nil || result.Send == nil {
			return result, err
		}
		return ran(s.Commands.Send(ctx, *result.Send, in.Literal, in.Media))
	case ShellCommand:
		return Result{}, s.Shell(ctx, in.Words[1:])
	}

	message, attached, err := s.Attach(ctx, in.Words, in.Literal)
	media := slices.Concat(in.Media, attached)
	switch {
	case err != nil:
		return Result{}, err
	case strings.TrimSpace(message) == "" && len(media) == 0:
		return Result{}, errors.New("the prompt is empty")
	case in.Steer:
		inTime, err := s.Steer(ctx, message, media...)
		return Result{TooLate: !inTime}, err
	}
	return ran(s.Submit(ctx, message, media...))
}

func ran(outcome chat.Outcome, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	return Result{Outcome: &outcome}, nil
}
