// Package editor is the edit buffer of the prompt: keys and text go in, rows to
// draw come out. It does no I/O.
package editor

import (
	"slices"
	"strings"
)

// Editor holds a draft and the history behind it. It is not safe for concurrent use.
type Editor struct {
	Chips Chips

	text  string // valid UTF-8 without CR, and with one rune for each chip
	caret int    // a byte offset, always between graphemes

	last    action
	goal    int // the column that a run of ups and downs aims for
	killed  string
	changes []change

	history history
	search  *search
	layout  layout
}

// An action is a kind of step that behaves differently when repeated.
type action int

const (
	other action = iota
	typing
	killing
	climbing
)

// A change is undone by putting removed in the place of text[from:to].
type change struct {
	from, to int
	removed  string
	caret    int
}

// New returns an editor with an empty draft and no history.
func New() *Editor { return &Editor{} }

// Text returns the draft, its pastes whole. A search does not change it until a match is accepted.
func (e *Editor) Text() string { return e.Chips.unfold(e.text) }

// Empty reports whether the draft has no text.
func (e *Editor) Empty() bool { return e.text == "" }

// BeforeCaret returns the draft up to the caret, in which a chip is one rune.
func (e *Editor) BeforeCaret() string { return e.text[:e.caret] }

// Set starts a new draft with the caret at its end. It ends any search or
// browsing, and cannot be undone.
func (e *Editor) Set(text string) {
	e.search = nil
	e.history.leave()
	e.load(clean(text))
}

// Insert adds typed or pasted text at the caret, or to the query of a search.
func (e *Editor) Insert(text string) {
	text = clean(text)
	if e.search != nil {
		e.search.refine(e.search.query + text)
		return
	}
	if text == "" {
		return
	}
	text = e.Chips.fold(e.BeforeCaret(), text)
	typed := next(text, 0) == len(text)
	n := len(e.changes)
	e.replace(e.caret, e.caret, text)
	// Typing is undone a word at a time.
	if typed && e.last == typing && inWord(text) && e.changes[n-1].to == e.changes[n].from {
		e.changes[n-1].to = e.changes[n].to
		e.changes = e.changes[:n]
	}
	e.last = other
	if typed {
		e.last = typing
	}
}

// ReplaceBeforeCaret replaces the end of BeforeCaret, as a completion does.
func (e *Editor) ReplaceBeforeCaret(bytes int, with string) {
	from := min(max(e.caret-bytes, 0), e.caret)
	for from > 0 && !startsRune(e.text, from) {
		from--
	}
	e.replace(from, e.caret, clean(with))
	e.last = other
}

func clean(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.Map(notChip, strings.ToValidUTF8(strings.ReplaceAll(text, "\r", "\n"), "\uFFFD"))
}

func (e *Editor) load(text string) {
	text = e.Chips.fold("", text)
	e.text, e.caret, e.changes, e.last = text, len(text), nil, other
	e.layout.forget(0)
}

func (e *Editor) replace(from, to int, with string) {
	if from == to && with == "" {
		return
	}
	// The clone keeps a change from holding on to the whole of an old draft.
	e.changes = append(e.changes, change{from, from + len(with), strings.Clone(e.text[from:to]), e.caret})
	e.splice(from, to, with)
	// The edit may have fused graphemes on both sides of it.
	e.caret = from + len(with)
	if e.caret > 0 {
		e.caret = next(e.text, previous(e.text, e.caret))
	}
}

func (e *Editor) splice(from, to int, with string) {
	e.layout.forget(previous(e.text, from))
	e.text = e.text[:from] + with + e.text[to:]
}

func (e *Editor) undo() {
	n := len(e.changes)
	if n > 0 {
		c := e.changes[n-1]
		e.changes = slices.Delete(e.changes, n-1, n)
		e.splice(c.from, c.to, c.removed)
		e.caret = c.caret
	}
}
