package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/gate"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

const (
	maxAttachments = 32
	minAttachment  = 512 // bytes
)

// Attach returns words followed by what each @path in them names, as read or ls
// would give it. After an error nothing should be sent. The gate may put a
// question, so a front end must stay able to answer one.
func (a *App) Attach(ctx context.Context, words string) (message string, media []chat.Media, err error) {
	l := a.current()
	found := mentions(l.workspace, words)
	switch {
	case len(found) == 0:
		return words, nil, nil
	case len(found) > maxAttachments:
		return "", nil, fmt.Errorf("a message can attach at most %d paths; name a folder, or leave out the @", maxAttachments)
	}
	main, err := a.mainAgent(ctx, l)
	if err != nil {
		return "", nil, err
	}
	// Every path passes the gate before any is read, so that after a refusal
	// none counts as read.
	plans := make([]*tool.Plan, len(found))
	for i, m := range found {
		if plans[i], err = l.kit.plan(m.tool, readArguments{m.given}); err == nil {
			err = main.Gate.Decide(ctx, main.Source, m.tool, plans[i])
		}
		if err != nil {
			return "", nil, notAttached(l, m, err)
		}
	}

	// The loop cuts a longer message, and lines that it cut would count as read.
	room := main.Room() - len(words)
	var results, reports []string
	for i, m := range found {
		const wrapping = 256
		limit := max(min(tool.MaxResult, room/(len(found)-i)-wrapping), minAttachment)
		out, err := plans[i].Run(ctx, tool.Runtime{Source: main.Source, Limit: limit, Progress: func(string) {}})
		if err != nil {
			l.kit.files.Forget()
			return "", nil, notAttached(l, m, err)
		}
		result := tool.EscapeTag(chat.AttachedTag, tool.Wrap(m.tool, m.given, out.Filtered()))
		room -= len(result)
		results, media = append(results, result), append(media, out.Media...)
		reports = append(reports, fmt.Sprintf("attached %s (%s)", m.given, extent(m, out)))
	}
	for _, report := range reports {
		a.say(report)
	}
	return words + chat.AttachedStart + strings.Join(results, "\n") + "\n</" + chat.AttachedTag + ">", media, nil
}

// notAttached rewords the gate's refusals, which speak to a model.
func notAttached(l *live, m mention, err error) error {
	if what := l.workspace.Protected(m.path); what != "" {
		err = fmt.Errorf("it is protected (%s)", what)
	} else if errors.As(err, new(*gate.Denial)) {
		err = errors.New("reading it was not approved")
	}
	return fmt.Errorf("cannot attach %s: %w; leave out the @ to send only its name", m.given, err)
}

func extent(m mention, out tool.Result) string {
	last := out.Text[strings.LastIndexByte(out.Text, '\n')+1:]
	switch {
	case len(out.Media) > 0:
		return out.Media[0].Type
	case m.tool == "ls":
		return "folder"
	case strings.HasPrefix(last, "[cut:"):
		return "its start only"
	}
	lines := 0
	for line := range strings.Lines(out.Text) {
		if line[0] != '[' { // read's remarks, unlike the file's lines, have no number
			lines++
		}
	}
	return text.Count(lines, "line")
}

type readArguments struct {
	Path string `json:"path"`
}
