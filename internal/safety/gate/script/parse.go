package script

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/sys/workspace"
)

const setsVariables = "it sets variables"

// reader walks a line, follows its changes of directory, and records its commands.
type reader struct {
	*findings
	words      expander
	dir        string
	dirUnknown bool
	depth      int
	piped      *origin // of the input of the xargs being read
}

func newReader(dir string, vars map[string]string) *reader {
	found := &findings{Script: Script{vars: vars}}
	return &reader{findings: found, words: expander{findings: found}, dir: dir}
}

// Parse reads a POSIX or bash command line that starts in dir. vars are the
// variables whose values are known, HOME among them.
func Parse(line, dir string, vars map[string]string) Script {
	r := newReader(dir, vars)
	r.parse(line)
	return r.Script
}

// Words returns the words of a line that is nothing but literal words, and
// otherwise nil.
func Words(line string) (texts []string) {
	e := expander{findings: &findings{}}
	for w, err := range syntax.NewParser().WordsSeq(shallowReader{strings.NewReader(line)}) {
		if err != nil || w.Pos().Line() > 1 || tooDeep(w) {
			return nil
		}
		for _, word := range e.expand(w) {
			if word.Computed {
				return nil
			}
			texts = append(texts, word.Text)
		}
	}
	return texts
}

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
		r.give(n.Name.Value, r.words.expand(n.Items...)...)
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
	words := r.words.expand(call.Args...)
	r.command(words, 0)
	for _, document := range input {
		if len(words) > 0 && document != nil && oneOf(program(words[0].Text), shells) {
			r.nested(r.words.source(document))
		}
	}
}

// noteFiles records words as files that the shell itself opens, or gives to a
// variable.
func (r *reader) noteFiles(writes bool, words ...*syntax.Word) {
	for _, w := range r.words.expand(words...) {
		r.Redirects = append(r.Redirects, Redirect{w, r.dir, writes})
	}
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
