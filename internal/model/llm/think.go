package llm

import (
	"slices"
	"strings"

	"cell/internal/chat"
)

const space = " \t\r\n"

// openTags are the tags that models put around their reasoning.
func openTags() []string { return []string{"<think>", "<thinking>", "<thought>"} }

func closing(open string) string { return "</" + open[1:] }

// Tagged returns reasoning that came in tags as the model wrote it, and "" for any other.
func Tagged(r chat.Reasoning) string {
	if !slices.Contains(openTags(), r.Field) {
		return ""
	}
	return r.Field + r.Text + closing(r.Field)
}

// thinkTags separates the reasoning that some servers leave at the start of the
// text. A tag may be split across pieces. One in mid-answer stays literal.
type thinkTags struct {
	state   tagState
	open    string // the tag that began the thought
	held    string // what may yet turn out to be a tag
	thought *Thought
}

type tagState int

const (
	beforeText tagState = iota
	inThought
	afterThought
	inAnswer
)

func (t *thinkTags) split(piece string) (reasoning, text string) {
	s := t.held + piece
	t.held = ""
	if t.state == beforeText {
		start := strings.TrimLeft(s, space)
		t.state = inAnswer
		for _, open := range openTags() {
			switch {
			case strings.HasPrefix(start, open):
				t.state, t.open, s = inThought, open, start[len(open):]
			case strings.HasPrefix(open, start) && len(s) < 256:
				t.state, t.held = beforeText, s
				return "", ""
			}
		}
	}
	if t.state == inThought {
		var closed bool
		closeTag := closing(t.open)
		reasoning, s, closed = strings.Cut(s, closeTag)
		if !closed {
			i := strings.LastIndexByte(reasoning, '<')
			if i >= 0 && strings.HasPrefix(closeTag, reasoning[i:]) {
				reasoning, t.held = reasoning[:i], reasoning[i:]
			}
			return reasoning, ""
		}
		t.state = afterThought
	}
	if t.state == afterThought {
		s = strings.TrimLeft(s, space)
		if s != "" {
			t.state = inAnswer
		}
	}
	return reasoning, s
}

// flush returns the text that was held back in case it began a tag.
func (t *thinkTags) flush() (reasoning, text string) {
	held := t.held
	t.held = ""
	if t.state == inThought {
		return held, ""
	}
	return "", held
}

// cutUnopened splits off reasoning that has a closing tag but no opening one, as when
// the server's prompt template supplied the <think>. This can be seen only once the
// reply is whole. The tag counts only if it ends its line and is outside any code.
func cutUnopened(s string) (reasoning chat.Reasoning, text string, ok bool) {
	for _, open := range openTags() {
		before, after, found := strings.Cut(s, closing(open))
		if found && !strings.Contains(before, open) && strings.Count(before, "`")%2 == 0 &&
			!strings.HasSuffix(before, " ") && (after == "" || after[0] == '\n') {
			return chat.Reasoning{Text: strings.TrimSpace(before), Field: open}, strings.TrimLeft(after, space), true
		}
	}
	return chat.Reasoning{}, "", false
}
