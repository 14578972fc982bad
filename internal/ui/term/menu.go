package term

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"

	"cell/internal/app/input"
	"cell/internal/ui/term/editor"
)

const mostMenuRows = 8

// menu is the list under the draft, of commands after a / and of paths after an @.
// Only typing opens it, so a line that comes from the history or a paste leaves it shut.
type menu struct {
	catalog
	view  *view
	draft *editor.Editor

	open  bool
	asked string // the draft before the caret when Tab asked for a command's arguments

	// seen says that the menu was drawn for the draft as it is. Until then Enter, Esc
	// and the arrows were typed with no thought of it, and do what they always do.
	seen    bool
	current completion
	drawn   []string

	// held is a Tab that came before what it completes from, and all that was typed after it.
	held []uv.Event
}

func newMenu(v *view, draft *editor.Editor) *menu {
	return &menu{view: v, draft: draft, catalog: catalog{shelves: map[topic]*shelf{}, arrived: make(chan delivery)}}
}

// update brings the menu into line with the draft.
func (m *menu) update(ctx context.Context) {
	was := m.current
	m.current = completion{}
	if m.open && !m.draft.Searching() {
		m.current = m.complete(ctx, m.draft.BeforeCaret(), m.asked)
	}
	if was.length > 0 && m.current.length == 0 {
		m.expire()
	}
}

// rows returns the menu as it is to be drawn.
func (m *menu) rows(width, height int) []string {
	c := m.current
	height = min(height, mostMenuRows)
	switch {
	case height < 1:
		m.drawn = nil
	case c.empty() && c.stale && len(m.drawn) > 0: // keep the last rows, so as not to flicker
	case c.empty() && c.stale && c.kind == allPaths:
		m.drawn = []string{m.view.paint(dim, "  looking for files…")}
	case c.List == nil:
		m.drawn = nil
	case c.cut:
		m.drawn = append(c.Rows(width, height-1, m.view.sgr), m.view.paint(dim, "  too many files to search them all"))
	default:
		m.drawn = c.Rows(width, height, m.view.sgr)
	}
	m.seen = !c.empty() && len(m.drawn) > 0 && len(m.held) == 0
	return slices.Clone(m.drawn)
}

// take acts on an input before the draft does, and reports whether that is all of it.
func (m *menu) take(ctx context.Context, event uv.Event) bool {
	press, isKey := event.(uv.KeyPressEvent)
	_, isPaste := event.(uv.PasteEvent)
	if !isKey && !isPaste || m.draft.Searching() {
		return false
	}
	key := uv.Key(press)
	name := key.Keystroke()
	switch {
	case len(m.held) > 0 && name == "esc":
		m.held, m.open = nil, false
		return true
	case len(m.held) > 0 && name == "ctrl+c":
		m.held = nil
	case len(m.held) > 0:
		m.held = append(m.held, event)
		return true
	case name == "tab":
		m.tab(ctx, event)
		return true
	case key.Text != "" && key.Mod&(uv.ModCtrl|uv.ModAlt) == 0, m.open && name == "backspace":
		m.open, m.seen = typed(m.draft.BeforeCaret()).Kind() != input.ShellCommand, false
		return false
	case m.seen && m.press(name):
		return true
	}
	m.open, m.seen, m.asked = false, false, ""
	m.update(ctx)
	return false
}

// press acts on a key that was pressed in sight of the menu.
func (m *menu) press(key string) bool {
	c := m.current
	switch key {
	case "esc":
		m.open, m.seen = false, false
		return true
	case "enter":
		return m.enter()
	case "up", "ctrl+p":
		if !c.Moved() { // above the first row is the history
			return false
		}
	}
	return c.Press(key)
}

// enter takes the selected row, unless the draft is fine as it is. It returns false if the draft is to be sent.
func (m *menu) enter() bool {
	c := m.current
	last, _ := utf8.DecodeLastRuneInString(c.word)
	midWord := !strings.HasSuffix(m.draft.Text(), c.word)
	if !c.Moved() && (c.whole || c.kind == arguments || c.Paths && unicode.IsPunct(last) || midWord) {
		return false
	}
	m.accept(c.selected())
	if c.kind != commandNames {
		return true
	}
	index, _ := c.Selected()
	chosen := c.commands[index]
	meant := c.Moved() || c.word != "/" && strings.HasPrefix(chosen.Name, c.word)
	if !meant || midWord || chosen.Destructive() || chosen.NeedsArguments() {
		return true
	}
	m.draft.Set(chosen.Name)
	return false
}

// tab takes the selected row. Where several commands or arguments start with the
// word, it first extends the word as far as they agree, as a shell does.
func (m *menu) tab(ctx context.Context, event uv.Event) {
	before := m.draft.BeforeCaret()
	if !m.seen {
		m.open, m.asked = true, before
		m.update(ctx)
	}
	c := m.current
	if c.stale && !m.seen {
		m.held = []uv.Event{event}
		return
	}
	if c.empty() {
		if before != "" && lastWord(before) == "" && typed(before).Kind() != input.Command {
			m.draft.Insert("\t")
		}
		return
	}
	prefix, n := c.shared()
	switch {
	case c.Paths || c.Moved() || n < 2:
		m.accept(c.selected())
	case len(prefix) > len(c.word) && !strings.ContainsFunc(prefix, unicode.IsSpace):
		m.accept(prefix)
	case m.seen:
		m.accept(c.selected())
	}
}

func (m *menu) accept(word string) {
	m.draft.ReplaceBeforeCaret(m.current.length, word)
	m.seen = false
}

// receive shelves what was read, and returns the input that waited for it, to be taken again.
func (m *menu) receive(d delivery) (held []uv.Event) {
	d.shelve()
	held, m.held = m.held, nil
	return held
}
