package llm

import "strings"

const (
	openTag  = "<think>"
	closeTag = "</think>"
	space    = " \t\r\n"
)

// thinkTags separates the reasoning that some servers leave at the start of the
// text. A tag may be split across pieces. One in mid-answer stays literal.
type thinkTags struct {
	state   tagState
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
		switch {
		case strings.HasPrefix(start, openTag):
			t.state, s = inThought, start[len(openTag):]
		case strings.HasPrefix(openTag, start) && len(s) < 256:
			t.held = s
			return "", ""
		default:
			t.state = inAnswer
		}
	}
	if t.state == inThought {
		var closed bool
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
func cutUnopened(s string) (reasoning, text string, ok bool) {
	reasoning, text, ok = strings.Cut(s, closeTag)
	ok = ok && !strings.Contains(reasoning, openTag) && strings.Count(reasoning, "`")%2 == 0 &&
		!strings.HasSuffix(reasoning, " ") && (text == "" || text[0] == '\n')
	return strings.TrimSpace(reasoning), strings.TrimLeft(text, space), ok
}
