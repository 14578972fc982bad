package session

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/store"
)

// adoptSystem loads a system message that another program wrote. cell's own will
// replace it, so anything in it besides the prompt is kept as a separate message: the
// notices in its text, and the whole of any later system message, which may be a skill
// or a summary.
func (l *loaded) adoptSystem(m *chat.Message) {
	text, notices := cutNotices(m.Content)
	switch {
	case len(l.messages) == 0:
		m.Content, l.system = text, text
		l.messages = append(l.messages, m)
	case text != "" && text != l.system:
		l.messages = append(l.messages, chat.Note("This was a system message:\n"+untrusted.EscapeTag("cell-note", text)))
	}
	l.messages = append(l.messages, notices...)
}

func cutNotices(system string) (rest string, notices []*chat.Message) {
	const opening, closing = "<cell-notice>", "</cell-notice>"
	var kept strings.Builder
	for {
		before, after, _ := strings.Cut(system, opening)
		body, after, closed := strings.Cut(after, closing)
		if !closed {
			return strings.TrimSpace(kept.String() + system), notices
		}
		kept.WriteString(before)
		system = after
		body = strings.TrimSpace(body)
		if body != "" {
			notices = append(notices, &chat.Message{
				Role: chat.User, Kind: chat.KindNotice,
				Content: opening + "\n" + untrusted.EscapeTag("cell-notice", untrusted.Filter(body)) + "\n" + closing,
			})
		}
	}
}

// adopt brings the messages that another program recorded into line with cell's.
func adopt(messages []*chat.Message) []*chat.Message {
	filterForeign(messages)
	fillExitCodes(messages)
	start := 0
	for i := 0; i <= len(messages); i++ {
		if i == len(messages) || messages[i].Role == chat.Assistant || messages[i].Typed() || !messages[i].Time.IsZero() {
			slices.SortStableFunc(messages[start:i], func(a, b *chat.Message) int { return rank(a) - rank(b) })
			start = i + 1
		}
	}
	return messages
}

// rank orders what follows a reply. Results come first, or a note would part them
// from their calls. cell.cpp can report a call as interrupted although it has a
// result, and repair keeps only the first of the two.
func rank(m *chat.Message) int {
	switch {
	case m.Role != chat.Tool:
		return 2
	case strings.HasPrefix(m.Content, `<tool_output tool="interrupted"`):
		return 1
	}
	return 0
}

// keepOriginal copies another program's transcript before cell first changes it.
// That program may not cope with cell's added fields and second system message.
func (t *Transcript) keepOriginal() error {
	if !t.foreign {
		return nil
	}
	data, err := os.ReadFile(t.path)
	if err == nil {
		err = store.WriteFile(store.FreePath(t.path, ".bak"), data)
	}
	if err != nil {
		return fmt.Errorf("keeping a copy of the original: %w", err)
	}
	t.foreign = false
	return nil
}

// filterForeign filters the command results that another program recorded.
// cell filters its own before it stores them, and gives each a time.
func filterForeign(messages []*chat.Message) {
	for _, m := range messages {
		if m.Role != chat.Tool || !m.Time.IsZero() {
			continue
		}
		if strings.HasPrefix(m.Content, `<tool_output tool="exec"`) {
			m.Content = filterBody(m.Content)
		} else if m.Name == "exec" {
			m.Content = untrusted.Filter(m.Content)
		}
	}
}

// filterBody filters a wrapped result, but not the wrapper's own lines, which mark the
// result as data.
func filterBody(wrapped string) string {
	start := strings.IndexByte(wrapped, '\n') + 1
	body := strings.TrimSuffix(strings.TrimRight(wrapped[start:], "\r\n"), "</tool_output>")
	return wrapped[:start] + untrusted.Filter(body) + wrapped[start+len(body):]
}
