package editor

import "strings"

// Press acts on a key, named as by ultraviolet's Keystroke, and reports whether
// it was taken. Printable keys belong to Insert.
func (e *Editor) Press(key string) bool {
	if e.search != nil {
		return e.pressInSearch(key)
	}
	before := e.last
	e.last = other
	return e.move(key, before == climbing) || e.edit(key, before == killing)
}

func (e *Editor) move(key string, again bool) bool {
	switch key {
	case "left", "ctrl+b":
		e.caret = previous(e.text, e.caret)
	case "right", "ctrl+f":
		e.caret = next(e.text, e.caret)
	case "ctrl+left", "alt+left", "alt+b":
		e.caret = wordStart(e.text, e.caret, inWord)
	case "ctrl+right", "alt+right", "alt+f":
		e.caret = wordEnd(e.text, e.caret)
	case "home", "ctrl+a":
		e.caret = lineStart(e.text, e.caret)
	case "end", "ctrl+e":
		e.caret = lineEnd(e.text, e.caret)
	case "ctrl+home":
		e.caret = 0
	case "ctrl+end":
		e.caret = len(e.text)
	case "up", "ctrl+p":
		start := lineStart(e.text, e.caret)
		if start > 0 {
			e.climb(lineStart(e.text, start-1), again)
		} else {
			e.recall(e.history.back + 1)
		}
	case "down", "ctrl+n":
		end := lineEnd(e.text, e.caret)
		if end < len(e.text) {
			e.climb(end+1, again)
		} else {
			e.recall(e.history.back - 1)
		}
	case "alt+<", "alt+shift+,", "alt+shift+<":
		e.recall(len(e.history.entries))
	case "alt+>", "alt+shift+.", "alt+shift+>":
		e.recall(0)
	case "ctrl+r":
		e.search = &search{entries: e.history.entries, found: -1}
	default:
		return false
	}
	return true
}

func (e *Editor) edit(key string, again bool) bool {
	switch key {
	case "backspace", "shift+backspace", "ctrl+h":
		e.replace(previous(e.text, e.caret), e.caret, "")
	case "delete", "ctrl+d":
		if key == "ctrl+d" && e.Empty() {
			return false
		}
		e.replace(e.caret, next(e.text, e.caret), "")
	case "ctrl+w":
		e.kill(wordStart(e.text, e.caret, notSpace), e.caret, again)
	case "alt+backspace", "ctrl+backspace", "ctrl+alt+h":
		e.kill(wordStart(e.text, e.caret, inWord), e.caret, again)
	case "alt+d", "alt+delete", "ctrl+delete":
		e.kill(e.caret, wordEnd(e.text, e.caret), again)
	case "ctrl+u": // At the edge of a line, this and ctrl+k take the line break.
		e.kill(min(lineStart(e.text, e.caret), previous(e.text, e.caret)), e.caret, again)
	case "ctrl+k":
		e.kill(e.caret, max(lineEnd(e.text, e.caret), next(e.text, e.caret)), again)
	case "ctrl+y":
		e.replace(e.caret, e.caret, e.killed)
	case "ctrl+t":
		e.transpose()
	case "alt+enter", "shift+enter", "ctrl+j":
		e.replace(e.caret, e.caret, "\n")
	case "ctrl+_", "ctrl+shift+-", "ctrl+-", "ctrl+/":
		e.undo()
	default:
		return false
	}
	return true
}

// climb moves the caret to the line that begins at start, keeping its column.
func (e *Editor) climb(start int, again bool) {
	if !again {
		e.goal = 0
		for at := lineStart(e.text, e.caret); at < e.caret; {
			size, _, width := e.Chips.glyph(e.text[at:])
			at, e.goal = at+size, e.goal+width
		}
	}
	e.caret, e.last = start, climbing
	for column, end := 0, lineEnd(e.text, start); e.caret < end; {
		size, _, width := e.Chips.glyph(e.text[e.caret:])
		column += width
		if column > e.goal {
			break
		}
		e.caret += size
	}
}

func (e *Editor) kill(from, to int, again bool) {
	cut := e.text[from:to]
	switch {
	case cut == "" && !again:
		return
	case !again:
		e.killed = strings.Clone(cut)
	case from < e.caret:
		e.killed = cut + e.killed
	default:
		e.killed += cut
	}
	e.replace(from, to, "")
	e.last = killing
}

// transpose swaps the graphemes around the caret, or the last two of a line.
func (e *Editor) transpose() {
	middle := e.caret
	if middle == lineEnd(e.text, middle) {
		middle = previous(e.text, middle)
	}
	from, to := previous(e.text, middle), next(e.text, middle)
	if from < middle && !strings.Contains(e.text[from:to], "\n") {
		e.replace(from, to, e.text[middle:to]+e.text[from:middle])
	}
}
