package editor

import "strings"

type search struct {
	entries []string
	query   string
	found   int  // the entry on show, or -1
	failed  bool // the query does not match it
}

// Searching reports whether Ctrl+R is in progress. Press then also takes enter,
// tab, esc, ctrl+c and ctrl+g.
func (e *Editor) Searching() bool { return e.search != nil }

func (e *Editor) pressInSearch(key string) bool {
	s := e.search
	switch key {
	case "ctrl+r":
		s.step(-1)
	case "ctrl+s":
		s.step(1)
	case "backspace", "shift+backspace", "ctrl+h":
		s.refine(s.query[:previous(s.query, len(s.query))])
	case "ctrl+w", "alt+backspace":
		s.refine(s.query[:wordStart(s.query, len(s.query), notSpace)])
	case "ctrl+u":
		s.refine("")
	case "esc", "ctrl+g", "ctrl+c":
		e.search = nil
	case "enter", "tab", "ctrl+d":
		e.accept()
	default:
		// Only an editing key ends the search; a scratch editor knows which they are.
		if !New().Press(key) {
			return false
		}
		e.accept()
		e.Press(key)
	}
	return true
}

// accept goes to the match as browsing would, so the draft is still below it.
func (e *Editor) accept() {
	s := e.search
	e.search = nil
	if s.found >= 0 {
		e.recall(len(s.entries) - s.found)
		e.load(s.entries[s.found])
	}
}

// refine stays on the entry on show while a growing query matches it.
func (s *search) refine(query string) {
	from := len(s.entries) - 1
	if s.found >= 0 && len(query) >= len(s.query) {
		from = s.found
	}
	s.query = query
	if query == "" {
		s.found, s.failed = -1, false
		return
	}
	s.failed = !s.seek(from, -1, "") && !s.seek(from, 1, "")
}

func (s *search) step(by int) {
	if s.found < 0 {
		s.seek(len(s.entries)-1, by, "")
	} else {
		s.seek(s.found+by, by, s.entries[s.found])
	}
}

// seek ignores case unless the query has a capital.
func (s *search) seek(from, by int, except string) bool {
	fold := s.query == strings.ToLower(s.query)
	for i := from; 0 <= i && i < len(s.entries); i += by {
		entry := s.entries[i]
		if entry != except && (strings.Contains(entry, s.query) ||
			fold && strings.Contains(strings.ToLower(entry), s.query)) {
			s.found = i
			return true
		}
	}
	return false
}

// view has the caret after the query, where an input method will write.
func (s *search) view(width, maxRows int) View {
	text := "search: " + s.query
	if s.failed {
		text = "no match: " + s.query
	}
	shown := Editor{text: text, caret: len(text)}
	if s.found >= 0 {
		shown.text += "\n" + s.entries[s.found]
	}
	return shown.View("", width, maxRows)
}
