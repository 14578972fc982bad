// Package script finds what a shell command line would do, as far as its text
// tells: every simple command in it, and the files that it names.
//
// It guards against accidents. An interpreter, a script file or a computed word
// can do anything, and only the jail binds those.
package script

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Script is what one command line holds.
type Script struct {
	Commands  []Command
	Redirects []Redirect
	// Opaque, if not empty, says why the line may do more than Commands shows.
	Opaque string
	// Err says that the line is past a limit, so that the rest is incomplete.
	Err error

	vars   map[string]string // the variables whose values are known
	unread bool              // some of the line could not be parsed
	values map[string][]Word // all that the line gives to each variable, wherever it does
}

// Unread reports whether some of the line does not parse, or is a script that is computed.
func (s Script) Unread() bool { return s.unread }

// Command is a simple command. What a wrapper such as env or sudo runs is a
// command of its own, with the same words and a later start.
type Command struct {
	Words []Word
	Start int    // the index of its name
	Dir   string // where it runs, as far as literal cd commands tell
	// Transparent marks a wrapper that does nothing but run other commands of the script.
	Transparent bool

	dirUnknown bool // an earlier cd led to a place that the text does not tell
}

// Word is a word as the program would get it.
type Word struct {
	Text string
	// Computed marks a word that is not known until the shell runs. Its Text is its source.
	Computed bool

	glob *syntax.Word // the source, if it may match files; the words that its braces make share it
	from *origin      // of a computed word, if the line tells something of it
}

// Redirect is a file that the shell itself opens, or that a variable is given.
type Redirect struct {
	Word
	Dir    string
	Writes bool
}

// Args returns the words after the command's name.
func (c Command) Args() []Word { return c.Words[c.Start+1:] }

// DirUnknown reports whether an earlier cd led to a place that the text does not tell.
func (c Command) DirUnknown() bool { return c.dirUnknown }

// Program returns the command's name without folder, case or .exe.
func (c Command) Program() string { return program(c.Words[c.Start].Text) }

func program(name string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/"))), ".exe")
}

// Operand returns the index of the first word after the name that is neither
// an option nor its value, or len(c.Words). valued lists the options that take one.
func (c Command) Operand(valued string) int {
	for i := c.Start + 1; i < len(c.Words); i++ {
		text := c.Words[i].Text
		switch {
		case text == "--":
			return i + 1
		case !strings.HasPrefix(text, "-"):
			return i
		case oneOf(text, valued):
			i++
		}
	}
	return len(c.Words)
}

// Subcommand returns the index of the word that follows git's own options, and
// for other programs that of the first argument.
func (c Command) Subcommand() int {
	if c.Program() == "git" {
		return c.Operand("-C -c --git-dir --work-tree --namespace --config-env")
	}
	return c.Start + 1
}

// oneOf reports whether word is in a list separated by spaces.
func oneOf(word, list string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(" "+list+" ", " "+word+" ")
}
