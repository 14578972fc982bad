package prompt

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/sys/text"
)

// quoting is how a shell reads one place in a command line.
type quoting int

const (
	unquotable quoting = iota // as in a here-document, a comment or arithmetic
	unquoted
	singleQuoted
	doubleQuoted
)

// fillLine puts values into a command line so that the shell takes them as text, never as syntax.
func fillLine(line string, slots []slot, powerShell bool) (string, error) {
	const most = 100 // each costs a walk of the whole line
	if len(slots) > most {
		return "", fmt.Errorf("the command %.80q has over %d placeholders", line, most)
	}
	// The line is parsed with a plain word of the same length in each slot.
	masked := slices.Clone(slots)
	for i, s := range masked {
		masked[i].text = strings.Repeat("x", s.end-s.start)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(fill(line, masked)), "")

	for i, s := range slots {
		if s.escape || isPlain(s.text) || powerShell && isPlain(strings.ReplaceAll(s.text, `\`, "")) {
			continue
		}
		place := unquotable
		if err == nil && !powerShell {
			place = quotingAt(file, s.start)
		}
		switch place {
		case unquoted:
			slots[i].text = quoteWords(s.words)
		case singleQuoted:
			slots[i].text = strings.ReplaceAll(s.text, "'", `'\''`)
		case doubleQuoted:
			slots[i].text = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(s.text)
		case unquotable:
			return "", fmt.Errorf("%.60q cannot be quoted where the command %.80q has %s; "+
				"there it can hold only letters, digits and -_./:+=", s.text, line, line[s.start:s.end])
		}
	}
	return fill(line, slots), nil
}

func isPlain(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune("-./:+=", r) })
}

func quoteWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || !isPlain(word) {
			quoted[i] = text.ShellQuote(word)
		}
	}
	return strings.Join(quoted, " ")
}

func quotingAt(file *syntax.File, offset int) quoting {
	holds := func(n syntax.Node) bool { return int(n.Pos().Offset()) <= offset && offset < int(n.End().Offset()) }
	place, inside, barred := unquotable, unquoted, false
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil || !holds(node) {
			return true // a here-document lies outside its statement
		}
		switch n := node.(type) {
		case *syntax.Lit:
			place = inside
		case *syntax.SglQuoted:
			place, barred = singleQuoted, barred || n.Dollar
		case *syntax.DblQuoted:
			inside = doubleQuoted
		case *syntax.CmdSubst:
			inside, barred = unquoted, barred || n.Backquotes
		case *syntax.Redirect:
			barred = barred || n.Hdoc != nil
		case *syntax.Assign:
			barred = barred || n.Index != nil
		case *syntax.BinaryTest:
			barred = barred || syntax.TsEql <= n.Op && n.Op <= syntax.TsGtr // -eq and its like do arithmetic
		case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			barred = true
		}
		return true
	})
	if barred {
		return unquotable
	}
	return place
}
