package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/gate"
	"cell/internal/safety/untrusted"
	"cell/internal/tool"
)

const maxAttachments = 32

// Attach returns words, then literal, then what each @path in words names, as read
// or ls would give it. After an error nothing should be sent. The gate may put a
// question, so a front end must stay able to answer one.
func (s *Session) Attach(ctx context.Context, words, literal string) (message string, media []chat.Media, err error) {
	message = words + literal
	found, missing := mentions(s.Workspace, words)
	results, media, err := attacher{s}.readMentions(ctx, found, len(message))
	if err != nil {
		return "", nil, err
	}
	attacher{s}.reportMissing(missing)
	return withAttached(message, results), media, nil
}

// attacher reads the files that a message mentions.
type attacher struct{ *Session }

// reportMissing says which mentions go to the model as mere words.
func (s attacher) reportMissing(names []string) {
	for _, name := range names {
		why := "no such file or folder"
		if _, err := s.Workspace.Resolve(name); err != nil {
			why = err.Error()
		}
		s.app.Warn(fmt.Sprintf("@%.200s is not attached: %s", name, why))
	}
}

// withAttached puts texts after a message, where front ends do not show them again.
func withAttached(message string, texts []string) string {
	if len(texts) == 0 {
		return message
	}
	return message + chat.AttachedStart + strings.Join(texts, "\n") + "\n</" + chat.AttachedTag + ">"
}

// readMentions reads as much of each as fits in a message that already takes so many bytes.
func (s attacher) readMentions(
	ctx context.Context, found []mention, taken int,
) (results []string, media []chat.Media, err error) {
	switch {
	case len(found) == 0:
		return nil, nil, nil
	case len(found) > maxAttachments:
		return nil, nil, fmt.Errorf(
			"a message can attach at most %d paths; name a folder, or leave out the @", maxAttachments)
	}
	loop, err := s.Main.loop(ctx)
	if err != nil {
		return nil, nil, err
	}
	runner := s.Main.calls
	runner.Sink = nil

	// The loop cuts a longer message, and lines that it cut would count as read.
	room := loop.Room() - taken
	var reports []string
	for i, m := range found {
		const margin = 128 // for the tags around them all
		outcome := m.read(ctx, runner, min(tool.MaxResult, room/(len(found)-i)-margin))
		if outcome.Err != nil {
			for _, unsent := range found[:i] {
				s.Main.files.ForgetFile(unsent.path)
			}
			return nil, nil, s.notAttached(m, outcome.Err)
		}
		result := untrusted.EscapeTag(chat.AttachedTag, outcome.Result.Content)
		room -= len(result)
		results = append(results, result)
		media = append(media, outcome.Result.Media...)
		reports = append(reports, fmt.Sprintf("attached %s (%s)", m, outcome.Extent))
	}
	for _, report := range reports {
		s.app.say(report)
	}
	return results, media, nil
}

// read shows what m names, in at most limit bytes.
func (m mention) read(ctx context.Context, runner call.Runner, limit int) call.Outcome {
	arguments := readArguments{Path: m.given}
	switch {
	case m.lines == nil:
	case m.tool != "read":
		return call.Outcome{Err: errors.New("a folder has no lines")}
	case m.lines.first < 1 || m.lines.last < m.lines.first:
		return call.Outcome{Err: errors.New("lines count from 1, and the lower number comes first")}
	default:
		arguments.Offset, arguments.Limit = m.lines.first-1, m.lines.last-m.lines.first+1
	}
	request := call.NewRequest("", m.tool, arguments)
	request.Limit = limit
	outcome := runner.Run(ctx, request)
	if m.lines != nil && len(outcome.Result.Media) > 0 {
		outcome.Err = errors.New("only a text file has lines")
	}
	return outcome
}

// notAttached rewords the gate's refusals, which speak to a model.
func (s attacher) notAttached(m mention, err error) error {
	if what := s.Workspace.Unreadable(m.path); what != "" {
		err = fmt.Errorf("it is protected (%s)", what)
	} else if errors.As(err, new(*gate.Denial)) {
		err = errors.New("reading it was not approved")
	}
	return fmt.Errorf("cannot attach %s: %w; leave out the @ to send only its name", m, err)
}

type readArguments struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}
