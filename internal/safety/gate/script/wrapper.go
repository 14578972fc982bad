package script

import (
	"slices"
	"strings"
)

const shells = "sh bash dash zsh ksh ash"

// wrapper is a program that runs the command in its arguments.
type wrapper struct {
	valued   string // its options that take a value
	operands int    // how many come before the command
	// hasEffects marks a wrapper that does more than run the command, and so needs a rule
	// of its own.
	hasEffects bool
}

func wrapperNamed(name string) (w wrapper, ok bool) {
	switch name {
	case "builtin", "command", "nohup", "setsid", "busybox":
	case "env":
		w.valued = "-u --unset -C --chdir"
	case "exec":
		w.valued = "-a"
	case "nice":
		w.valued = "-n --adjustment"
	case "stdbuf":
		w.valued = "-i -o -e"
	case "timeout":
		w = wrapper{valued: "-s --signal -k --kill-after", operands: 1}
	case "xargs":
		w.valued = "-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s --max-chars"
	case "time":
		w = wrapper{valued: "-f --format -o --output", hasEffects: true}
	case "watch":
		w = wrapper{valued: "-n --interval", hasEffects: true}
	case "sudo", "doas":
		w = wrapper{valued: "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U", hasEffects: true}
	default:
		return w, false
	}
	return w, true
}

// command records the command that starts at words[start], and those that it runs.
func (r *reader) command(words []Word, start int) {
	if start >= len(words) || !r.spend(len(r.dir)) {
		return
	}
	c := Command{Words: words, Start: start, Dir: r.dir, dirUnknown: r.dirUnknown}
	name := words[start]
	if name.Computed || name.Text != "[" && strings.ContainsAny(name.Text, "*?[") {
		r.opaque("a command's name is computed")
	}
	at := len(r.Commands)
	r.Commands = append(r.Commands, c)
	// Only a bare name is trusted to be the wrapper: ./env could be any program.
	transparent := r.unwrap(c) && name.Text == c.Program() && len(r.Commands) > at+1
	r.Commands[at].Transparent = transparent
}

// unwrap records what c runs, and reports whether that is all that c does.
func (r *reader) unwrap(c Command) bool {
	name := c.Program()
	switch {
	case name == "cd" || name == "pushd":
		r.changeDir(c)
	case name == "popd":
		r.dirUnknown = true
	case oneOf(name, "read readarray mapfile getopts unset"), name == "printf" && hasWord(c.Args(), "-v"):
		r.forget(c)
	case name == "eval":
		return r.inline(c.Args()...)
	case name == "find":
		r.findExec(c)
	case oneOf(name, shells):
		at := c.Operand("-o -O")
		options := c.Words[c.Start+1 : min(at, len(c.Words))]
		hasDashC := slices.ContainsFunc(options, func(w Word) bool {
			return !strings.HasPrefix(w.Text, "--") && strings.Contains(w.Text, "c")
		})
		if hasDashC && at < len(c.Words) {
			return r.inline(c.Words[at])
		}
	default:
		if w, ok := wrapperNamed(name); ok {
			return r.wrapped(c, w)
		}
	}
	return false
}

// inline reads words that a shell would run as a script.
func (r *reader) inline(words ...Word) bool {
	var texts []string
	for _, w := range words {
		if w.Computed {
			r.opaque("it runs a computed script")
			r.unread = true
			w.Text = strings.Trim(w.Text, `"`)
		}
		texts = append(texts, w.Text)
	}
	r.nested(strings.Join(texts, " "))
	return true
}

func (r *reader) wrapped(c Command, w wrapper) bool {
	words, at := c.Words, min(c.Operand(w.valued)+w.operands, len(c.Words))
	for _, option := range words[c.Start+1 : at] {
		// Its options could hide a command: env -S, or a variable that holds several words.
		if option.Computed || c.Program() == "env" && strings.HasPrefix(option.Text, "-") {
			w.hasEffects = true
		}
	}
	for ; at < len(words) && strings.Contains(words[at].Text, "="); at++ {
		name, value, _ := strings.Cut(words[at].Text, "=")
		if !harmless(name, Word{Text: value, Computed: words[at].Computed}) {
			r.opaque(setsVariables)
		}
	}
	if c.Program() == "xargs" && at < len(words) {
		// With -I, its input can end up inside a script.
		w.hasEffects = w.hasEffects || oneOf(program(words[at].Text), shells+" eval env xargs")
		words = append(slices.Clip(words), Word{Computed: true, from: r.piped})
	}
	if r.depth < maxDepth {
		r.depth++
		r.command(words, at)
		r.depth--
	} else {
		r.giveUp(errTooDeep)
	}
	return !w.hasEffects
}

func (r *reader) findExec(c Command) {
	for rest := c.Args(); ; {
		start := slices.IndexFunc(rest, func(w Word) bool { return oneOf(w.Text, "-exec -execdir -ok -okdir") })
		if start < 0 {
			return
		}
		rest = rest[start+1:]
		end := slices.IndexFunc(rest, func(w Word) bool { return w.Text == ";" || w.Text == "+" })
		if end < 0 {
			end = len(rest)
		}
		if end > 0 && program(rest[0].Text) != "find" {
			r.command(rest[:end], 0)
		}
		rest = rest[end:]
	}
}
