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
	results, media, err := s.readMentions(ctx, mentions(s.Workspace, words), len(message))
	if err != nil {
		return "", nil, err
	}
	return withAttached(message, results), media, nil
}

// withAttached puts texts after a message, where front ends do not show them again.
func withAttached(message string, texts []string) string {
	if len(texts) == 0 {
		return message
	}
	return message + chat.AttachedStart + strings.Join(texts, "\n") + "\n</" + chat.AttachedTag + ">"
}

// readMentions reads as much of each as fits in a message that already takes so many bytes.
func (s *Session) readMentions(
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
		request := call.NewRequest("", m.tool, readArguments{m.given})
		request.Limit = min(tool.MaxResult, room/(len(found)-i)-margin)
		outcome := runner.Run(ctx, request)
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
		reports = append(reports, fmt.Sprintf("attached %s (%s)", m.given, outcome.Extent))
	}
	for _, report := range reports {
		s.app.say(report)
	}
	return results, media, nil
}

// notAttached rewords the gate's refusals, which speak to a model.
func (s *Session) notAttached(m mention, err error) error {
	if what := s.Workspace.Unreadable(m.path); what != "" {
		err = fmt.Errorf("it is protected (%s)", what)
	} else if errors.As(err, new(*gate.Denial)) {
		err = errors.New("reading it was not approved")
	}
	return fmt.Errorf("cannot attach %s: %w; leave out the @ to send only its name", m.given, err)
}

type readArguments struct {
	Path string `json:"path"`
}
