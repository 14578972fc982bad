package editor

import (
	"slices"
	"strings"
)

const maxHistory = 200

type history struct {
	entries []string       // oldest first
	back    int            // how far back the text on show is; 0 is the draft
	left    map[int]string // the draft and entries as they were left while browsing
}

func (h *history) leave() { h.back, h.left = 0, nil }

// Remember adds an entry to the history, unless it is blank or repeats the
// last. It ends any search or browsing, and leaves the text as it is.
func (e *Editor) Remember(entry string) {
	h := &e.history
	e.search = nil
	h.leave()
	entry = clean(entry)
	n := len(h.entries)
	if strings.TrimSpace(entry) == "" || n > 0 && h.entries[n-1] == entry {
		return
	}
	h.entries = append(h.entries, entry)
	h.entries = slices.Delete(h.entries, 0, max(len(h.entries)-maxHistory, 0))
}

// Forget empties the history.
func (e *Editor) Forget() { e.history, e.search = history{}, nil }

func (e *Editor) recall(back int) {
	h := &e.history
	if back < 0 || back > len(h.entries) || back == h.back {
		return
	}
	if h.left == nil {
		h.left = map[int]string{}
	}
	h.left[h.back] = e.text
	text, visited := h.left[back]
	if !visited {
		text = h.entries[len(h.entries)-back]
	}
	h.back = back
	e.load(text)
}
