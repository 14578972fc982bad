package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// git finds the files that a git command deletes or moves, apart from those that a checkout changes.
func (f *finder) git(c Command) {
	at := c.Subcommand()
	if at >= len(c.Words) || !oneOf(c.Words[at].Text, "rm mv clean stash worktree") {
		return
	}
	// The shell expands globs before git changes folder.
	words := f.globs.expand(c.Words[at+1:], f.dir)
	a := sortArguments(words, "-e --exclude -m --message")
	for i := c.Start + 1; i < at; i++ {
		switch option := c.Words[i].Text; {
		case option == "-C":
			f.dirUnknown = !f.known(c.Words[i+1])
			f.dir = locate(f.dir, c.Words[i+1].Text+"/")
		case strings.HasPrefix(option, "--work-tree"):
			f.dirUnknown = true
		}
	}
	if a.has("-n --dry-run --cached") && !a.has("--no-dry-run") {
		return
	}
	switch c.Words[at].Text {
	case "mv":
		f.move(a)
	case "rm":
		for _, w := range a.operands {
			if isPattern(w) {
				f.sweep(w)
			} else {
				f.delete(&f.Deleted, w)
			}
		}
	case "clean":
		if len(a.operands) == 0 {
			f.delete(&f.Swept, Word{Text: "."})
		}
		f.sweep(a.operands...)
	case "stash":
		f.stash(a, words)
	case "worktree":
		if len(a.operands) > 1 && a.operands[0].Text == "remove" && a.has("-f --force") {
			f.delete(&f.Deleted, a.operands[1:]...)
		}
	}
}

func (f *finder) stash(a arguments, words []Word) {
	if !a.has("-u --include-untracked -a --all") {
		return
	}
	pathspecs := a.operands
	switch action := words[0].Text; {
	case action == "push":
		pathspecs = pathspecs[1:]
	case action == "save":
		pathspecs = nil
	case !strings.HasPrefix(action, "-"):
		return
	}
	if len(pathspecs) == 0 {
		pathspecs = []Word{{Text: ":/"}}
	}
	f.sweep(pathspecs...)
}

// isPattern reports whether git takes a pathspec for more than a path.
func isPattern(w Word) bool {
	return !w.Computed && (strings.HasPrefix(w.Text, ":") || strings.ContainsAny(w.Text, "*?["))
}

// sweep records the folders that hold all that the pathspecs can match.
func (f *finder) sweep(pathspecs ...Word) {
	for _, w := range pathspecs {
		switch {
		case !isPattern(w):
		case strings.HasPrefix(w.Text, ":"):
			w.Text = wayToTop(f.dir)
		default:
			w.Text = filepath.Dir(w.Text[:strings.IndexAny(w.Text, "*?[")] + "x")
		}
		f.delete(&f.Swept, w)
	}
}

// wayToTop returns the relative path from dir to the top of its repository, or "." outside one.
func wayToTop(dir string) string {
	depth := 0
	for dir = resolve(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return strings.Repeat("../", depth) + "."
		}
		depth++
	}
	return "."
}

// GitOnlyLooks reports a form of git stash, clean or apply that changes nothing.
func (c Command) GitOnlyLooks() bool {
	at := c.Subcommand()
	if c.Program() != "git" || at+1 >= len(c.Words) {
		return false
	}
	words := c.Words[at+1:]
	// git takes any abbreviation of an option, and a computed word could be one.
	mayUndo := func(prefix string) bool {
		return slices.ContainsFunc(words, func(w Word) bool { return w.Computed || strings.HasPrefix(w.Text, prefix) })
	}
	switch c.Words[at].Text {
	case "stash":
		return oneOf(words[0].Text, "list show")
	case "clean":
		return sortArguments(words, "-e --e --ex --exc --excl --exclu --exclud --exclude").has("-n --dry-run") &&
			!mayUndo("--no")
	case "apply":
		a := sortArguments(words, "-p -C --exclude --include --directory --whitespace --build-fake-ancestor")
		return a.has("--check --stat --numstat --summary") && !mayUndo("--ap") && !mayUndo("--no-")
	}
	return false
}
