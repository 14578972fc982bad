// Package match finds the lines of a text that a regular expression matches.
//
// It gives the answers that package regexp would give line by line, many times
// faster, by two means. Most patterns cannot match without one of a few
// literals, and a filter finds those in a whole buffer, comparing many bytes
// at a time. The lines that pass, or all of them if the pattern has no
// such literal, go to a DFA that is built as the text calls for its states.
package match

import (
	"bytes"
	"context"
	"iter"
	"regexp/syntax"
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	prog     *syntax.Prog
	alphabet *alphabet
	probes   []probe // none if every line must go to the DFA
	reach    int     // no match is longer, in bytes
}

// Compile parses an expression in the syntax of package regexp.
func Compile(expr string, ignoreCase bool) (*Pattern, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, err
	}
	simple := re.Simplify()
	prog, err := syntax.Compile(simple)
	if err != nil {
		return nil, err
	}
	return &Pattern{prog: prog, alphabet: newAlphabet(prog), probes: required(re), reach: reach(simple)}, nil
}

// Matcher searches with a [Pattern], for one goroutine.
type Matcher struct {
	dfa    *dfa
	filter filter
	reach  int
	state  state // within the line that is being fed
}

// Matcher returns a new matcher. Once ctx is done it may miss matches, so that
// even the costliest pattern stops promptly.
func (p *Pattern) Matcher(ctx context.Context) *Matcher {
	return &Matcher{dfa: newDFA(ctx, p.prog, p.alphabet), filter: newFilter(p.probes), reach: p.reach, state: lineStart}
}

// Hit is a matching line, as offsets into the text.
type Hit struct {
	Start, End int // End is at the newline
	At         int // the first place where a match ends
}

// Lines yields the matching lines of text, which must end with a newline.
func (m *Matcher) Lines(text []byte) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		m.filter.reset()
		for from := 0; from < len(text); {
			start, end := m.filter.next(text, from)
			from = end
			if _, n := m.dfa.run(lineStart, text[start:end]); n >= 0 {
				hit := lineAt(text, start+n)
				if !yield(hit) {
					return
				}
				from = hit.End + 1
			}
		}
	}
}

func lineAt(text []byte, at int) Hit {
	return Hit{
		Start: bytes.LastIndexByte(text[:at], '\n') + 1,
		End:   at + bytes.IndexByte(text[at:], '\n'),
		At:    at,
	}
}
