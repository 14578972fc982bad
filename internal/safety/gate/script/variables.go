package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// harmlessVariables choose how a program reports or what it builds for. None names a program to run or a file to load.
const harmlessVariables = "CI NO_COLOR FORCE_COLOR TERM LANG LC_ALL TZ CGO_ENABLED GOOS GOARCH GOMAXPROCS " +
	"NODE_ENV RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE"

// harmless reports whether NAME=value leaves a command what its words say. The value may not be a path.
func harmless(name string, value Word) bool {
	return oneOf(name, harmlessVariables) && !value.Computed && !strings.ContainsAny(value.Text, `/\`)
}

// origin is where the value of a computed word comes from. One of variable, temporary and find is set.
type origin struct {
	variable  string // which the line has set
	suffix    string // the text after the variable
	temporary bool   // it is a path that mktemp has just made
	find      []Word // the arguments of the find whose output it is
}

func (r *reader) assign(a *syntax.Assign) {
	r.noteFiles(false, a.Value)
	value := Word{Computed: true}
	words := r.words.expand(a.Value)
	if len(words) == 1 && a.Index == nil && !a.Append {
		value = words[0]
	}
	if a.Name == nil || !harmless(a.Name.Value, value) {
		r.opaque(setsVariables)
	}
	if a.Name != nil {
		value.Computed = value.Computed || strings.ContainsAny(value.Text, "*?[") // which only its use expands
		r.give(a.Name.Value, value)
	}
}

func (r *reader) give(variable string, values ...Word) {
	if r.values == nil {
		r.values = map[string][]Word{}
	}
	r.values[variable] = append(r.values[variable], values...)
}

// forget notes that a command such as read may set any variable that it names.
func (r *reader) forget(c Command) {
	for _, w := range c.Args() {
		r.give(w.Text, Word{Computed: true})
	}
}

// argumentsOf returns the words after the name if s is a simple command of that name, and otherwise nil.
func argumentsOf(name string, s *syntax.Stmt) []*syntax.Word {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || call.Args[0].Lit() != name {
		return nil
	}
	return call.Args[1:]
}

// findIntoXargs reads "find … | xargs …", whose added words lie where find looks. It reports whether pipe is that.
func (r *reader) findIntoXargs(pipe *syntax.BinaryCmd) bool {
	if pipe.Op != syntax.Pipe || argumentsOf("xargs", pipe.Y) == nil || argumentsOf("find", pipe.X) == nil {
		return false
	}
	find := r.words.expand(argumentsOf("find", pipe.X)...)
	if len(find) == 0 || hasWord(find, "-printf -exec -execdir") {
		return false
	}
	syntax.Walk(pipe.X, r.visit)
	r.piped = &origin{find: find}
	syntax.Walk(pipe.Y, r.visit)
	r.piped = nil
	return true
}

// maxValues bounds the words that the variables of one line may stand for.
const maxValues = 1 << 16

// deleteComputed lists what a computed word may name, and reports whether the line tells.
func (f *finder) deleteComputed(list *[]string, w Word) bool {
	switch {
	case w.from == nil:
		return false
	case w.from.find != nil:
		f.sweepFound(w.from.find)
		return true
	}
	for _, value := range f.globs.expand(f.values[w.from.variable], f.dir) {
		f.valuesUsed++
		value.Text += w.from.suffix
		switch {
		case f.valuesUsed > maxValues:
			return false
		case value.from != nil && value.from.temporary:
			f.Deleted = slices.Concat(f.Deleted, f.strays) // nothing else in it is older than the line
			f.strays = nil
		case value.Computed || strings.ContainsAny(value.Text, "*?[{\\ \t\n"): // the shell may expand it further
			return false
		default:
			f.delete(list, value)
		}
	}
	return true
}
