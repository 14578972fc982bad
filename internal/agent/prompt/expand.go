package prompt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxExpanded is the most bytes that a command's text may have with its arguments in place.
const maxExpanded = 4 << 20

// Values are what a command's placeholders stand for.
type Values struct {
	Typed                 string // all that follows the command's name
	ProjectDir, SessionID string
	// PowerShell says that inline commands do not go to a POSIX shell.
	PowerShell bool
}

// Part is a piece of an expanded command: text, or a command line whose output takes its place.
type Part struct {
	Text string
	Run  bool
}

// Expand fills in the placeholders, and parts the text from the inline commands.
// Those are found first and each piece is passed over once, so nothing that was
// typed becomes a placeholder or a command.
func (c Command) Expand(v Values) (parts []Part, err error) {
	e := expansion{Command: c, Values: v, words: shellWords(v.Typed)}
	for _, part := range cutInline(c.Body) {
		slots := e.slots(part.Text)
		switch {
		case e.size > maxExpanded:
			return nil, fmt.Errorf("with these arguments it is larger than %d MiB", maxExpanded>>20)
		case part.Run:
			part.Text, err = fillLine(part.Text, slots, v.PowerShell)
		default:
			part.Text = fill(part.Text, slots)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if v.Typed != "" && !e.usedAll && len(e.used) < len(e.words) {
		parts = append(parts, Part{Text: "\n\nARGUMENTS: " + v.Typed})
	}
	return parts, nil
}

// cutInline finds each !`line` that follows a space or starts a line, and each fence marked "!".
func cutInline(body string) (parts []Part) {
	start := 0
	for at := 0; at < len(body); at++ {
		before, _ := utf8.DecodeLastRuneInString(body[:at])
		if at > 0 && !unicode.IsSpace(before) {
			continue
		}
		line, length := inlineAt(body[at:])
		if strings.TrimSpace(line) != "" {
			parts = append(parts, Part{Text: body[start:at]}, Part{Text: strings.TrimSpace(line), Run: true})
			start = at + length
			at = start - 1
		}
	}
	return append(parts, Part{Text: body[start:]})
}

// inlineAt returns the command that s starts with, if any, and how many bytes it takes.
func inlineAt(s string) (line string, length int) {
	for _, marks := range [][2]string{{"!`", "`"}, {"```!\n", "```"}} {
		rest, opened := strings.CutPrefix(s, marks[0])
		if !opened {
			continue
		}
		line, _, closed := strings.Cut(rest, marks[1])
		if closed && (marks[1] != "`" || !strings.Contains(line, "\n\n")) {
			return line, len(marks[0]) + len(line) + len(marks[1])
		}
	}
	return "", 0
}

// slot is a placeholder at [start:end] of a text, and what takes its place.
type slot struct {
	start, end int
	text       string
	words      []string // the same, as a shell's arguments
	escape     bool     // it is the \$ of a placeholder that is to stay
}

type expansion struct {
	Command
	Values
	words []string

	used    []int // the words that a placeholder has taken
	usedAll bool
	size    int
}

func (e *expansion) slots(s string) (slots []slot) {
	for at := 0; at < len(s); at++ {
		if s[at] != '$' {
			continue
		}
		name, length := placeholder(s[at+1:])
		if at > 0 && s[at-1] == '\\' {
			if e.isArgument(name) {
				slots = append(slots, slot{start: at - 1, end: at + 1, text: "$", escape: true})
			}
			continue
		}
		found, ok := e.value(name)
		if ok {
			found.start, found.end = at, at+1+length
			slots, e.size = append(slots, found), e.size+len(found.text)
			at += length
		}
	}
	return slots
}

// placeholder reads what follows a "$". It gives ARGUMENTS[2] as "2", and keeps the braces of {NAME}.
func placeholder(s string) (name string, length int) {
	if strings.HasPrefix(s, "{") {
		length = strings.IndexByte(s[:min(len(s), 40)], '}') + 1
		return s[:length], length
	}
	rest, indexed := strings.CutPrefix(s, "ARGUMENTS[")
	digits := leading(rest, unicode.IsDigit)
	if indexed && digits != "" && strings.HasPrefix(rest[len(digits):], "]") {
		return digits, len("ARGUMENTS[]") + len(digits)
	}
	name = leading(s, isNameRune)
	return name, len(name)
}

func (e *expansion) isArgument(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil || name == "ARGUMENTS" || slices.Contains(e.Arguments, name)
}

func (e *expansion) value(name string) (_ slot, ok bool) {
	one := func(word string) (slot, bool) { return slot{text: word, words: []string{word}}, true }
	switch name {
	case "ARGUMENTS", "{ARGUMENTS}":
		e.usedAll = true
		return slot{text: e.Typed, words: e.words}, true
	case "{CLAUDE_PROJECT_DIR}":
		return one(e.ProjectDir)
	case "{CLAUDE_SKILL_DIR}":
		return one(filepath.Dir(e.Real))
	case "{CLAUDE_SESSION_ID}":
		return one(e.SessionID)
	}
	declared := slices.Index(e.Arguments, name)
	at, err := strconv.Atoi(name)
	if declared >= 0 {
		at, err = declared, nil
	}
	if err != nil || at >= len(e.words) {
		return slot{}, declared >= 0
	}
	if !slices.Contains(e.used, at) {
		e.used = append(e.used, at)
	}
	return one(e.words[at])
}

func fill(s string, slots []slot) string {
	var b strings.Builder
	at := 0
	for _, slot := range slots {
		b.WriteString(s[at:slot.start])
		b.WriteString(slot.text)
		at = slot.end
	}
	return b.String() + s[at:]
}

func leading(s string, is func(rune) bool) string { return s[:len(s)-len(strings.TrimLeftFunc(s, is))] }

func isNameRune(r rune) bool {
	return r == '_' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func isName(s string) bool { return s != "" && leading(s, isNameRune) == s }

// shellWords cuts at spaces, except inside quotes that open a word or follow "=".
// Apostrophes and backslashes stay: they are in prose and paths.
func shellWords(s string) (words []string) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		word := leading(s, func(r rune) bool { return !unicode.IsSpace(r) })
		length, open := len(word), strings.IndexAny(word, `"'`)
		if open == 0 || open > 0 && s[open-1] == '=' {
			quoted, after, closed := strings.Cut(s[open+1:], s[open:open+1])
			if closed {
				after = leading(after, func(r rune) bool { return !unicode.IsSpace(r) })
				word, length = s[:open]+quoted+after, open+len(quoted)+2+len(after)
			}
		}
		words, s = append(words, word), s[length:]
	}
	return words
}
