package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"cell/internal/agent/call"
	"cell/internal/agent/prompt"
	"cell/internal/chat"
	"cell/internal/safety/gate"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/tool/shell"
)

const (
	listingLasts  = 2 * time.Second
	maxInline     = 32  // commands in one file
	inlineSeconds = 120 // for each
)

// commandLead opens the text that a command stands for.
const commandLead = "The user's command"

// Commands finds a session's command files, and sends the messages that they stand for.
type Commands struct {
	session *Session
	last    atomic.Pointer[commandListing]
}

type commandListing struct {
	files []prompt.Command
	made  time.Time
}

// List returns the command files and skills that are on disk now, and why other files are not among them.
func (c *Commands) List() ([]prompt.Command, []error) {
	skills, _ := c.session.Guide.Skills()
	files, problems := prompt.FindCommands(c.session.Workspace, skills)
	c.last.Store(&commandListing{files, time.Now()})
	return files, problems
}

// Recent returns those that were on disk a moment ago.
func (c *Commands) Recent() []prompt.Command {
	last := c.last.Load()
	if last != nil && time.Since(last.made) < listingLasts {
		return last.files
	}
	files, _ := c.List()
	return files
}

// Warn says something of a command file, once.
func (c *Commands) Warn(text string) { c.session.app.warnOnce(text) }

// Invocation is one use of a command that stands for a message.
type Invocation struct {
	Command prompt.Command
	Name    string // with its slash
	Typed   string // all that follows the name
}

// Send expands a command and runs a turn on it, as [Session.Submit] does. literal follows it as it is.
func (c *Commands) Send(ctx context.Context, in Invocation, literal string, media []chat.Media) (chat.Outcome, error) {
	s := c.session
	var message string
	var attached []chat.Media
	err := s.Hold(in.Name, func() (err error) {
		ctx, err = c.forTurn(ctx, in.Command)
		if err == nil {
			message, attached, err = c.compose(ctx, in, literal)
		}
		return err
	})
	if err != nil {
		return chat.Outcome{}, fmt.Errorf("%s was not sent: %w", in.Name, err)
	}
	return s.Submit(ctx, message, slices.Concat(media, attached)...)
}

// compose returns the line as typed, with the command's text and the files that it mentions attached.
func (c *Commands) compose(ctx context.Context, in Invocation, literal string) (string, []chat.Media, error) {
	s, file := c.session, in.Command
	parts, err := file.Expand(prompt.Values{
		Typed: in.Typed, ProjectDir: s.Workspace.Root, SessionID: s.ID,
		PowerShell: strings.Contains(shell.Name(s.app.Environ), "PowerShell"),
	})
	if err != nil {
		return "", nil, err
	}
	body, words, err := c.runInline(ctx, in.Name, parts)
	if err != nil {
		return "", nil, err
	}
	if strings.TrimSpace(body+literal) == "" {
		return "", nil, errors.New("it has no text to send without arguments")
	}

	lead := commandLead + " stands for this request:"
	if file.Alias != "" {
		lead = commandLead + " calls on the skill " + untrusted.Attribute(file.Path) +
			". Follow it; paths in it start at its folder."
	}
	body = lead + "\n\n" + untrusted.EscapeTag(chat.AttachedTag, untrusted.EscapeTag("cell-note", body+literal))
	line := strings.TrimSpace(in.Name + " " + in.Typed)
	// As several lines, only what looks like a file's name counts as missing: "@alice" does not.
	found, missing := mentions(s.Workspace, in.Name+"\n"+words)
	_, mistyped := mentions(s.Workspace, in.Typed)
	attacher{s}.reportMissing(slices.Compact(slices.Sorted(slices.Values(append(missing, mistyped...)))))
	results, media, err := attacher{s}.readMentions(ctx, found, len(line)+len(body))
	return withAttached(line, append([]string{body}, results...)), media, err
}

// runInline joins the parts, with each command's output in its place. words leaves
// the output out, since an @path there is not to be attached.
func (c *Commands) runInline(ctx context.Context, name string, parts []prompt.Part) (body, words string, err error) {
	lines := slices.DeleteFunc(slices.Clone(parts), func(p prompt.Part) bool { return !p.Run })
	if len(lines) > maxInline {
		return "", "", fmt.Errorf("it has over %d inline commands", maxInline)
	}
	if len(lines) > 0 {
		c.session.History.BeginJob(ctx, name)
	}
	var all, written strings.Builder
	for _, part := range parts {
		if part.Run {
			part.Text, err = c.run(ctx, part.Text)
			written.WriteString("\n")
		} else {
			written.WriteString(part.Text)
		}
		if err != nil {
			return "", "", err
		}
		all.WriteString(part.Text)
	}
	return all.String(), written.String(), nil
}

// run runs a command as the model's would be, except that nobody is asked.
func (c *Commands) run(ctx context.Context, line string) (output string, err error) {
	request := call.NewRequest("inline_"+rand.Text(), "exec", execArguments{Cmd: line, Timeout: inlineSeconds})
	outcome := c.session.Main.calls.Run(context.WithValue(ctx, unaskedKey{}, true), request)
	line = text.Excerpt(line, 120)
	var denial *gate.Denial
	switch {
	case errors.As(outcome.Err, &denial):
		why := ""
		if denial.Why != "" {
			why = " (" + denial.Why + ")"
		}
		return "", fmt.Errorf("`%s` needs an approval%s, and an inline command never asks; "+
			"allow it with /allow, or with allowed-tools in the file", line, why)
	case outcome.Err != nil:
		return "", fmt.Errorf("`%s`: %w", line, outcome.Err)
	case outcome.ExitCode == nil:
		return "", fmt.Errorf("`%s` did not end", line)
	case *outcome.ExitCode != 0:
		return "", fmt.Errorf("`%s` failed: %s", line, text.Tail(outcome.Body, 500))
	}
	return outcome.Result.Content, nil
}

// unaskedKey marks a context in which whatever needs an approval is refused.
type unaskedKey struct{}

func isUnasked(ctx context.Context) bool { return ctx.Value(unaskedKey{}) != nil }
