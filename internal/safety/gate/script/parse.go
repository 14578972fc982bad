package script

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"cell/internal/sys/workspace"
)

const setsVariables = "it sets variables"

type reader struct {
	Script
	dir        string
	dirUnknown bool
	depth      int
	words      int
	work       int
	printer    *syntax.Printer
	piped      *origin // of the input of the xargs being read
}

// Parse reads a POSIX or bash command line that starts in dir. vars are the
// variables whose values are known, HOME among them.
func Parse(line, dir string, vars map[string]string) Script {
	r := reader{Script: Script{vars: vars}, dir: dir}
	r.parse(line)
	return r.Script
}

// Words returns the words of a line that is nothing but literal words, and
// otherwise nil.
func Words(line string) (texts []string) {
	var r reader
	for w, err := range syntax.NewParser().WordsSeq(shallowReader{strings.NewReader(line)}) {
		if err != nil || w.Pos().Line() > 1 || tooDeep(w) {
			return nil
		}
		for _, word := range r.expand(w) {
			if word.Computed {
				return nil
			}
			texts = append(texts, word.Text)
		}
	}
	return texts
}

func (r *reader) opaque(why string) { r.Opaque = cmp.Or(r.Opaque, why) }

func (r *reader) parse(line string) {
	if r.depth == maxDepth {
		r.giveUp(errTooDeep)
	}
	if !r.spend(len(line)) {
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	file, err := Tree(line)
	if errors.Is(err, errTooDeep) || errors.Is(err, errTooLarge) {
		r.giveUp(err)
		return
	}
	if err != nil {
		// A shell runs the lines before the one that it cannot parse.
		r.opaque("it does not parse")
		r.unread = true
		r.guess(line)
		return
	}
	syntax.Walk(file, r.visit)
}

func (r *reader) visit(node syntax.Node) bool {
	if r.Err != nil {
		return false
	}
	switch n := node.(type) {
	case *syntax.Stmt:
		r.statement(n)
	case *syntax.Subshell:
		return r.subshell(n.Stmts)
	case *syntax.CmdSubst:
		return r.subshell(n.Stmts)
	case *syntax.ProcSubst:
		return r.subshell(n.Stmts)
	case *syntax.Assign:
		r.assign(n)
	case *syntax.BinaryCmd:
		return !r.findIntoXargs(n)
	case *syntax.WordIter:
		// A loop's own variable is harmless, unless programs read one of that name.
		if strings.ContainsFunc(n.Name.Value, func(c rune) bool { return !unicode.IsLower(c) }) {
			r.opaque(setsVariables)
		}
		r.noteFiles(false, n.Items...)
		r.give(n.Name.Value, r.expand(n.Items...)...)
	case *syntax.ParamExp:
		if !plain(n) {
			r.opaque("it has an expansion that can set variables or run commands")
		}
	case *syntax.DeclClause, *syntax.FuncDecl, *syntax.CoprocClause:
		r.opaque(setsVariables)
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause:
		r.opaque("bash arithmetic and [[ ]] can set variables and run commands")
	}
	return true
}

// plain reports whether p is just $name or ${name}.
func plain(p *syntax.ParamExp) bool {
	return p.Param != nil && !p.Excl && !p.Length && p.Index == nil && p.Slice == nil &&
		p.Repl == nil && p.Exp == nil && p.Names == 0
}

// subshell reads statements that run in a subshell, where a cd has no effect on what
// follows.
func (r *reader) subshell(statements []*syntax.Stmt) bool {
	dir, unknown := r.dir, r.dirUnknown
	for _, s := range statements {
		syntax.Walk(s, r.visit)
	}
	r.dir, r.dirUnknown = dir, unknown
	return false
}

func (r *reader) statement(s *syntax.Stmt) {
	var input []*syntax.Word
	for _, redirect := range s.Redirs {
		if redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") {
			r.opaque(setsVariables)
		}
		target := redirect.Word.Lit()
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = append(input, redirect.Hdoc)
		case syntax.WordHdoc, syntax.DplIn:
		case syntax.RdrIn:
			r.noteFiles(false, redirect.Word)
		default:
			descriptor := redirect.Op == syntax.DplOut && target != "" && strings.Trim(target, "0123456789-") == ""
			if !descriptor && target != "/dev/null" {
				r.opaque("it redirects into a file")
				r.noteFiles(true, redirect.Word)
			}
		}
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		return
	}
	words := r.expand(call.Args...)
	r.command(words, 0)
	for _, document := range input {
		if len(words) > 0 && document != nil && oneOf(program(words[0].Text), shells) {
			r.nested(r.source(document))
		}
	}
}

// noteFiles records words as files that the shell itself opens, or gives to a
// variable.
func (r *reader) noteFiles(writes bool, words ...*syntax.Word) {
	for _, w := range r.expand(words...) {
		r.Redirects = append(r.Redirects, Redirect{w, r.dir, writes})
	}
}

// expand removes quotes, and expands braces, ~ and the known variables. Globs
// stay as they are.
func (r *reader) expand(words ...*syntax.Word) (expanded []Word) {
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string { return r.vars[name] })}
	for _, w := range words {
		if w == nil || r.Err != nil {
			continue
		}
		if r.words < maxWords && r.known(w.Parts) {
			if fields, ok := r.fields(config, w); ok {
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
		text := r.source(w)
		expanded = append(expanded, Word{Text: text, Computed: true, from: r.originOf(w)})
	}
	return expanded
}

// fields expands one word within the limits.
func (r *reader) fields(config *expand.Config, w *syntax.Word) (fields []string, ok bool) {
	count := braces(w)
	if count > maxNesting {
		r.giveUp(errTooDeep)
	}
	if r.Err != nil {
		return nil, false
	}
	for field, err := range expand.FieldsSeq(config, w) {
		// Each field is put together anew at every brace.
		if err != nil || !r.spend(wordCost+len(field)+count*(count+len(w.Parts))) {
			return nil, false
		}
		fields = append(fields, field)
		r.words++
	}
	return fields, true
}

// known reports whether the parts can be expanded without running the shell.
func (r *reader) known(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch p := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			return false
		case *syntax.DblQuoted:
			return !r.known(p.Parts)
		case *syntax.ParamExp:
			return !plain(p) || r.vars[p.Param.Value] == ""
		}
		return true
	})
}

func (r *reader) source(w *syntax.Word) string {
	if r.printer == nil {
		r.printer = syntax.NewPrinter()
	}
	var text strings.Builder
	_ = r.printer.Print(&text, w) // a builder takes every write
	r.spend(text.Len() + wordCost)
	return text.String()
}

// nested reads a script that a new shell would run.
func (r *reader) nested(line string) {
	dir, unknown := r.dir, r.dirUnknown
	r.parse(line)
	r.dir, r.dirUnknown = dir, unknown
}

func (r *reader) changeDir(c Command) {
	at := c.Operand("")
	if at >= len(c.Words) {
		r.dir = cmp.Or(r.vars["HOME"], r.dir)
		r.dirUnknown = len(c.Args()) > 0 // as in "cd -"
		return
	}
	switch target := workspace.ShellPath(c.Words[at].Text); {
	case c.Words[at].Computed:
		r.dirUnknown = true
	case filepath.IsAbs(target):
		r.dir = filepath.Clean(target)
		r.dirUnknown = c.Words[at].glob != nil
	default:
		r.dir = filepath.Join(r.dir, target)
		r.dirUnknown = r.dirUnknown || c.Words[at].glob != nil
	}
}
