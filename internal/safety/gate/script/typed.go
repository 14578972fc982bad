package script

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxStarts is how many of the latest inputs are each taken for the possible start of a command.
const maxStarts = 8

// Typing is what has been typed into a terminal, as a shell there would take it.
type Typing struct {
	Dir string // where the shell is, as far as literal cd commands tell
	// inputs are the keys of a command that is not finished yet, in the pieces that they came in.
	inputs []string
}

// With returns t with more keys typed.
func (t Typing) With(keys string) Typing {
	t.inputs = append(slices.Clone(t.inputs), strings.ReplaceAll(keys, "\r", "\n"))
	if len(t.inputs) > maxStarts {
		t.inputs = slices.Replace(t.inputs, 0, 2, t.inputs[0]+t.inputs[1])
	}
	return t
}

// Keys returns all that is typed and not yet settled.
func (t Typing) Keys() string { return strings.Join(t.inputs, "") }

// Parse reads the keys from the start of each input. An earlier input may be the first half of a
// command, or something that another program has consumed, as a pager does its q.
func (t Typing) Parse(vars map[string]string) Script {
	r := newReader(t.Dir, vars)
	for i := range t.inputs {
		for keys := range strings.SplitSeq(strings.Join(t.inputs[i:], ""), ctrlC) {
			r.nested(edited(keys))
		}
	}
	return r.Script
}

// Obscure reports keys whose effect the text does not tell: those that edit, complete or recall a line.
func (t Typing) Obscure() bool {
	const editingKey, history = `[^\P{Cc}\n\t\x03\x04\x1a\x1c]|[^\s][ ]*\t`, `(?m)^\^|!!|(^|\s)![\w?$*-]`
	return regexp.MustCompile(editingKey + "|" + history).MatchString(t.Keys())
}

// Settled returns t without the commands that the shell has finished reading, or dropped on Ctrl+C.
func (t Typing) Settled(vars map[string]string) Typing {
	done := 0 // bytes of the keys
	keys := t.Keys()
	for piece := range strings.SplitAfterSeq(keys, ctrlC) {
		lines := piece[:strings.LastIndexByte(piece, '\n')+1]
		text := edited(lines)
		_, err := Tree(text)
		if !syntax.IsIncomplete(err) && !strings.HasSuffix(text, "\\\n") {
			r := newReader(t.Dir, vars)
			r.parse(text)
			if isFolder(r.dir) {
				t.Dir = r.dir
			}
		} else {
			lines = ""
		}
		if strings.HasSuffix(piece, ctrlC) {
			lines = piece
		}
		done += len(lines)
	}
	rest := Typing{Dir: t.Dir}
	for _, input := range t.inputs {
		if done < len(input) {
			rest.inputs = append(rest.inputs, input[max(0, done):])
		}
		done -= len(input)
	}
	return rest
}

const ctrlC = "\x03"

// edited applies the terminal's erasing keys, and drops the other control characters.
func edited(keys string) string {
	var text []rune
	erase := func(while func(rune) bool) {
		for len(text) > 0 && text[len(text)-1] != '\n' && while(text[len(text)-1]) {
			text = text[:len(text)-1]
		}
	}
	for _, key := range keys {
		switch {
		case key == '\b' || key == 0x7f:
			end := len(text)
			erase(func(rune) bool { return len(text) == end })
		case key == 0x15: // Ctrl+U
			erase(func(rune) bool { return true })
		case key == 0x17: // Ctrl+W
			erase(unicode.IsSpace)
			erase(func(c rune) bool { return !unicode.IsSpace(c) })
		case key == '\n' || key == '\t' || !unicode.IsControl(key):
			text = append(text, key)
		}
	}
	return string(text)
}
