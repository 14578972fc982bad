package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// expander turns words as they are written into the words that a program would get.
type expander struct {
	*findings
	words   int // made so far
	printer *syntax.Printer
}

// expand removes quotes, and expands braces, ~ and the known variables. Globs
// stay as they are.
func (e *expander) expand(words ...*syntax.Word) (expanded []Word) {
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string { return e.vars[name] })}
	for _, w := range words {
		if w == nil || e.Err != nil {
			continue
		}
		if e.words < maxWords && e.known(w.Parts) {
			if fields, ok := e.fields(config, w); ok {
				var glob *syntax.Word
				if slices.ContainsFunc(fields, func(text string) bool { return strings.ContainsAny(text, "*?[") }) {
					glob = w
				}
				for _, text := range fields {
					expanded = append(expanded, Word{Text: text, glob: glob})
				}
				continue
			}
		}
		text := e.source(w)
		expanded = append(expanded, Word{Text: text, Computed: true, from: e.originOf(w)})
	}
	return expanded
}

// fields expands one word within the limits.
func (e *expander) fields(config *expand.Config, w *syntax.Word) (fields []string, ok bool) {
	count := braces(w)
	if count > maxNesting {
		e.giveUp(errTooDeep)
	}
	if e.Err != nil {
		return nil, false
	}
	for field, err := range expand.FieldsSeq(config, w) {
		// Each field is put together anew at every brace.
		if err != nil || !e.spend(wordCost+len(field)+count*(count+len(w.Parts))) {
			return nil, false
		}
		fields = append(fields, field)
		e.words++
	}
	return fields, true
}

// known reports whether the parts can be expanded without running the shell.
func (e *expander) known(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch p := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			return false
		case *syntax.DblQuoted:
			return !e.known(p.Parts)
		case *syntax.ParamExp:
			return !plain(p) || e.vars[p.Param.Value] == ""
		}
		return true
	})
}

func (e *expander) source(w *syntax.Word) string {
	if e.printer == nil {
		e.printer = syntax.NewPrinter()
	}
	var text strings.Builder
	_ = e.printer.Print(&text, w) // a builder takes every write
	e.spend(text.Len() + wordCost)
	return text.String()
}

// originOf knows $(mktemp), and a variable that the line has set, with any literal text after it.
func (e *expander) originOf(w *syntax.Word) *origin {
	var parts []syntax.WordPart
	for _, part := range w.Parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok {
			parts = append(parts, quoted.Parts...)
		} else {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil
	}
	suffix := (&syntax.Word{Parts: parts[1:]}).Lit()
	if suffix == "" && len(parts) > 1 || strings.Contains(suffix, "..") {
		return nil
	}
	switch first := parts[0].(type) {
	case *syntax.ParamExp:
		if plain(first) && e.values[first.Param.Value] != nil {
			return &origin{variable: first.Param.Value, suffix: suffix}
		}
	case *syntax.CmdSubst:
		if len(first.Stmts) == 1 && argumentsOf("mktemp", first.Stmts[0]) != nil {
			return &origin{temporary: true}
		}
	}
	return nil
}

// expandLeading replaces a known variable at the start of a path, as PowerShell, cmd or sh writes it.
func (e *expander) expandLeading(word string) string {
	end := strings.IndexAny(word, `/\`)
	if end < 0 {
		end = len(word)
	}
	first := strings.ToUpper(strings.TrimSuffix(word[:end], `"`))
	name := strings.TrimPrefix(strings.Trim(first, "$%"), "ENV:")
	if name == first || e.vars[name] == "" {
		return word
	}
	return e.vars[name] + word[end:]
}
