package trust

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/safety/gate"
	"cell/internal/safety/gate/script"
	"cell/internal/state/config"
	"cell/internal/sys/workspace"
)

// Hook is a hook, and where it comes from.
type Hook struct {
	config.Hook
	File       string // such as ".claude/settings.json", or "config.json" for the user's own
	Repository bool
	// InWorkspace says that it names a file that the agent can change.
	InWorkspace bool
	// Suspended marks a guard that was trusted, and is no longer in its file.
	Suspended bool

	mentions []mention
}

// Jailed reports whether the hook runs in the jail whenever the agent's commands do.
func (h Hook) Jailed() bool { return h.Jail || h.Repository || h.InWorkspace }

// mention is a path that a word of a hook's command may stand for. The file need not exist.
type mention struct {
	path string
	run  bool // the word is a command, or what an interpreter is given
}

const ownFile = "config.json"

func (t *Trust) newHook(h config.Hook, file string) Hook {
	hook := Hook{Hook: h, File: file, Repository: file != ownFile && file != userFile, mentions: t.mentions(h)}
	hook.InWorkspace = slices.ContainsFunc(hook.mentions, func(m mention) bool {
		target, _ := workspace.Real(m.path)
		return (t.ws.Contains(m.path) || t.ws.Contains(target)) && isFile(m.path)
	})
	return hook
}

func hasHook(hooks config.Hooks, h config.Hook) bool {
	return slices.ContainsFunc(hooks, func(other config.Hook) bool { return reflect.DeepEqual(h, other) })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// mentions lists the paths in a hook's command, but for those that it redirects its output to.
func (t *Trust) mentions(h config.Hook) (found []mention) {
	vars := gate.Variables(t.ws)
	vars["CLAUDE_PROJECT_DIR"], vars["PWD"] = t.ws.Root, t.ws.Dir
	for _, dir := range slices.Compact([]string{t.ws.Dir, t.ws.Root}) {
		s := script.Parse(shellLine(h, t.ws.Root), dir, vars)
		if runtime.GOOS == "windows" {
			s.Commands = append(s.Commands, script.Guess(h.Line(), dir, vars).Commands...)
		}
		var inputs []script.Word
		for _, r := range s.Redirects {
			if !r.Writes {
				inputs = append(inputs, r.Word)
			}
		}
		for _, c := range s.Commands {
			found = append(found, t.mentionsOf(c, inputs)...)
		}
	}
	return found
}

// shellLine returns a hook's command as a line of shell, even if it is a program with arguments.
func shellLine(h config.Hook, root string) string {
	if h.Args == nil {
		return h.Command
	}
	project := strings.NewReplacer("${CLAUDE_PROJECT_DIR}", root, "$CLAUDE_PROJECT_DIR", root)
	var words []string
	for _, word := range append([]string{h.Command}, h.Args...) {
		quoted, _ := syntax.Quote(project.Replace(word), syntax.LangBash) // it fails only for a NUL
		words = append(words, quoted)
	}
	return strings.Join(words, " ")
}

func (t *Trust) mentionsOf(c script.Command, inputs []script.Word) (found []mention) {
	name := c.Words[c.Start]
	if name.Computed || strings.ContainsAny(name.Text, `/\`) {
		found = append(found, mention{t.pathOf(name, c.Dir), true})
	} else {
		found = t.onPath(name.Text)
	}
	run := runsNext(c.Program())
	for _, w := range slices.Concat(c.Args(), inputs) {
		if _, value, ok := strings.Cut(w.Text, "="); ok && strings.HasPrefix(w.Text, "-") {
			w.Text = value
		}
		path := t.pathOf(w, c.Dir)
		found = append(found, mention{path, run})
		run = run && !isFile(path) || runsNext(w.Text) || w.Text == "run"
	}
	return found
}

// pathOf takes a word that starts with something computed, as "$(git rev-parse --show-toplevel)/x"
// does, to start at the workspace's root.
func (t *Trust) pathOf(w script.Word, dir string) string {
	if !w.Computed {
		return filepath.Clean(t.ws.Abs(dir, w.Text))
	}
	text := strings.NewReplacer(`"`, "", "'", "").Replace(w.Text)
	_, rest, _ := strings.Cut(text[strings.LastIndexAny(text, "$)}`")+1:], "/")
	return filepath.Join(t.ws.Root, rest)
}

// onPath returns where in the workspace a program may be found, as in an active virtual environment.
func (t *Trust) onPath(program string) (found []mention) {
	for _, dir := range filepath.SplitList(t.options.Path) {
		path := filepath.Join(t.ws.Abs(t.ws.Dir, dir), program)
		if t.ws.Contains(path) {
			found = append(found, mention{path, true})
		}
	}
	return found
}

// runsNext reports a program that runs the first file that it is given.
func runsNext(program string) bool {
	return program == "." || slices.Contains([]string{
		"sh", "bash", "dash", "zsh", "ksh", "fish", "source", "pwsh", "powershell", "osascript",
		"python", "py", "node", "deno", "bun", "tsx", "ts-node", "ruby", "perl", "php", "lua", "java", "awk", "make",
	}, strings.TrimRight(program, "0123456789."))
}
