package script

import (
	"slices"
	"strings"
)

// arguments are a command's words, sorted into options and operands.
type arguments struct {
	options  map[string]Word // by name with its dashes; the value is empty if the option takes none
	operands []Word
}

// sortArguments reads words as GNU programs do: options may follow operands, and
// short ones may share a dash. valued lists the options that take a value.
func sortArguments(words []Word, valued string) arguments {
	a := arguments{options: map[string]Word{}}
	for i := 0; i < len(words); i++ {
		w := words[i]
		switch {
		case w.Text == "--":
			a.operands = append(a.operands, words[i+1:]...)
			return a
		case w.Text == "-" || !strings.HasPrefix(w.Text, "-"):
			a.operands = append(a.operands, w)
		default:
			if name := a.option(w, valued); name != "" && i+1 < len(words) {
				i++
				a.options[name] = words[i]
			}
		}
	}
	return a
}

// option records the options in one word, and returns the one whose value is the next word, if any.
func (a arguments) option(w Word, valued string) string {
	if strings.HasPrefix(w.Text, "--") {
		name, value, hasValue := strings.Cut(w.Text, "=")
		a.options[name] = Word{Text: value, Computed: w.Computed}
		if !hasValue && oneOf(name, valued) {
			return name
		}
		return ""
	}
	for at := 1; at < len(w.Text); at++ {
		name, rest := "-"+w.Text[at:at+1], w.Text[at+1:]
		a.options[name] = Word{}
		if !oneOf(name, valued) {
			continue
		}
		if rest == "" {
			return name
		}
		a.options[name] = Word{Text: rest, Computed: w.Computed}
		break
	}
	return ""
}

// value returns the value of an option, given its names separated by spaces.
func (a arguments) value(names string) (Word, bool) {
	for name := range strings.FieldsSeq(names) {
		if w, ok := a.options[name]; ok {
			return w, true
		}
	}
	return Word{}, false
}

func (a arguments) has(names string) bool {
	_, ok := a.value(names)
	return ok
}

// hasWord reports whether any of the words is in a list separated by spaces.
func hasWord(words []Word, list string) bool {
	return slices.ContainsFunc(words, func(w Word) bool { return oneOf(w.Text, list) })
}

// WithoutExclusions returns the command's words, less the patterns for what it is to leave out.
func (c Command) WithoutExclusions() []Word {
	words := c.Words[c.Start:]
	if !oneOf(c.Program(), "grep egrep fgrep rg fd tar rsync diff du git") {
		return words
	}
	kept := []Word{words[0]}
	for i := 1; i < len(words); i++ {
		if words[i].Text == "--" {
			return append(kept, words[i:]...)
		}
		option, pattern, joined := strings.Cut(words[i].Text, "=")
		if !joined && i+1 < len(words) {
			pattern = words[i+1].Text
		}
		excludes := oneOf(option, "--exclude --exclude-dir") ||
			oneOf(option, "-g --glob --iglob") && strings.HasPrefix(pattern, "!")
		switch {
		case !excludes || oneOf(words[i-1].Text, "-e --regexp"):
			kept = append(kept, words[i])
		case !joined:
			i++
		}
	}
	return kept
}
