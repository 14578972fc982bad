package alias

import (
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/tool"
)

// Unit is how another agent's value differs from ours.
type Unit int

// The units.
const (
	Same                  Unit = iota
	Milliseconds               // where we take seconds
	SecondsOrMilliseconds      // milliseconds if it is more seconds than we allow
	FirstLine                  // a line's number, where we take how many lines to skip
	LastLine                   // a line's number, where we take how many lines to show
	Widest                     // lines before or after a hit, where we show as many on both sides
	Negated                    // a boolean
	Words                      // a command line, or a list of its words
	OutputMode                 // Grep's
	Escalation                 // Codex's sandbox_permissions
	OurShell                   // the name of a shell, which has to be the one that we run anyway
)

// convert returns a value in our unit, or nil if it needs no argument of ours.
// out is the arguments so far.
func (u Unit) convert(value json.RawMessage, out object) (json.RawMessage, error) {
	word, number := as[string](value).Value, as[float64](value)
	switch u {
	case Same:
		return value, nil
	case Words:
		return commandLine(value)
	case Negated:
		if flag := as[bool](value); flag.Set {
			return encode(!flag.Value), nil
		}
	case OutputMode:
		if slices.Contains([]string{"content", "count", "files_with_matches"}, word) {
			return encode(word != "content"), nil
		}
	case Escalation:
		if word == "require_escalated" || word == "use_default" {
			return encode(word == "require_escalated"), nil
		}
	case OurShell:
		if isShell(word) {
			return nil, nil
		}
	default:
		if number.Set {
			return u.scale(number.Value, out)
		}
	}
	return nil, errors.New("its value is not one that cell knows")
}

func (u Unit) scale(n float64, out object) (json.RawMessage, error) {
	const mostSeconds = 3600
	switch {
	case u == Milliseconds, u == SecondsOrMilliseconds && n > mostSeconds:
		n /= 1000
	case u == FirstLine && n < 0:
		return nil, errors.New("lines count from 1")
	case u == FirstLine:
		n = max(n-1, 0)
	case u == LastLine && n <= 0: // to the end
		return nil, nil
	case u == LastLine:
		n -= as[float64](out["offset"]).Value
		if n < 1 {
			return nil, errors.New("it is before the first line")
		}
	case u == Widest:
		n = max(n, as[float64](out["context"]).Value)
	}
	return encode(n), nil
}

func isShell(program string) bool { return path.Base(program) == "bash" || path.Base(program) == "sh" }

// commandLine joins a list of words into the line that runs just them.
func commandLine(value json.RawMessage) (json.RawMessage, error) {
	var words []string
	if json.Unmarshal(value, &words) != nil {
		return value, nil
	}
	switch {
	case len(words) == 1:
		return encode(words[0]), nil
	case len(words) == 2 && words[0] == patchTool:
		return encode(patchLine(words[1])), nil
	case len(words) == 3 && isShell(words[0]) && (words[1] == "-c" || words[1] == "-lc"):
		return encode(words[2]), nil
	case len(words) > 0 && strings.Contains(words[0], " "),
		slices.ContainsFunc(words, func(w string) bool { return slices.Contains([]string{"|", "&&", "||", ">", ">>", "<"}, w) }):
		return nil, errors.New("it is a list, and not plainly the words of one command; give one string")
	}
	for i, word := range words {
		quoted, err := syntax.Quote(word, syntax.LangBash)
		if err != nil {
			return nil, err
		}
		words[i] = quoted
	}
	return encode(strings.Join(words, " ")), nil
}

// as reads a value as leniently as a tool would.
func as[T string | float64 | bool](value json.RawMessage) (arg tool.Arg[T]) {
	if len(value) > 0 {
		_ = arg.UnmarshalJSON(value) // junk leaves it unset
	}
	return arg
}
