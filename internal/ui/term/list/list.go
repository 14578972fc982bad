// Package list is a list that a person narrows by typing and picks from with the
// arrows. Menus, pickers and approvals are all one. It does no I/O.
//
//	l := list.New([]list.Item{{Label: "/model", Detail: "choose the model"}, {Label: "/undo"}})
//	l.Filter("mdl")
//	l.Press("down")
//	rows := l.Rows(width, height, paint)
//	index, ok := l.Selected()
package list

import (
	"slices"
	"strings"
)

// Item is a row. Neither text need be safe to print.
type Item struct {
	Label  string
	Detail string // dim, after the label
}

// List is items, a filter and a selection. It is not safe for concurrent use.
type List struct {
	// Paths says that a label which is too long loses its start, and not its end.
	Paths bool

	items  []Item
	folded []Item // in lower case
	query  string
	ranked [noMatch][]int // the matches of each rank, kept so that a key allocates nothing

	matches  []int // indexes of items, best first
	selected int   // an index of matches
	top      int   // the first match on show
	moved    bool
	page     int // how many were last shown
}

// New returns a list of all the items, with the first selected.
func New(items []Item) *List {
	l := &List{items: items, folded: make([]Item, len(items)), page: 1}
	for i, item := range items {
		l.folded[i] = Item{strings.ToLower(item.Label), strings.ToLower(item.Detail)}
	}
	l.match()
	return l
}

// Filter keeps the items that match every word of query, whatever the case, and selects
// the best. A label matches if it has the word's letters in order, and a detail if it has
// the word, of three letters or more. Items that match equally well stay in the order given.
// The same query again changes nothing.
func (l *List) Filter(query string) {
	if query != l.query {
		l.query = query
		l.match()
	}
}

func (l *List) words() []string { return strings.Fields(strings.ToLower(l.query)) }

func (l *List) match() {
	words := l.words()
	for r := range l.ranked {
		l.ranked[r] = l.ranked[r][:0]
	}
	for i, item := range l.folded {
		worst := whole
		for _, word := range words {
			worst = max(worst, rankOf(item, word))
		}
		if worst != noMatch {
			l.ranked[worst] = append(l.ranked[worst], i)
		}
	}
	l.matches, l.selected, l.top, l.moved = l.matches[:0], 0, 0, false
	for _, equals := range l.ranked {
		l.matches = append(l.matches, equals...)
	}
}

// Query returns the filter.
func (l *List) Query() string { return l.query }

// Moved reports whether the selection has been moved since the filter last changed.
func (l *List) Moved() bool { return l.moved }

// Len returns how many items match.
func (l *List) Len() int { return len(l.matches) }

// Item returns one of the items given to [New].
func (l *List) Item(index int) Item { return l.items[index] }

// Selected returns the index of the selected item among those given to [New], unless none matches.
func (l *List) Selected() (index int, ok bool) {
	if len(l.matches) == 0 {
		return 0, false
	}
	return l.matches[l.selected], true
}

// Select selects one of the items given to [New], if it matches.
func (l *List) Select(index int) {
	at := slices.Index(l.matches, index)
	if at >= 0 {
		l.selected, l.moved = at, true
	}
}

// Press moves the selection, and reports whether the key is one that does. Keys are named
// as by ultraviolet's Keystroke. The arrows wrap around.
func (l *List) Press(key string) bool {
	n := max(len(l.matches), 1)
	switch key {
	case "up", "ctrl+p":
		l.selected = (l.selected + n - 1) % n
	case "down", "ctrl+n":
		l.selected = (l.selected + 1) % n
	case "pgup":
		l.selected = max(l.selected-l.page, 0)
	case "pgdown":
		l.selected = min(l.selected+l.page, n-1)
	default:
		return false
	}
	l.moved = len(l.matches) > 0
	return true
}
