package push

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/safety/gate/script"
)

// Line is a command line that is nothing but a push.
type Line struct {
	dir      string
	target   string // the remote or URL, if it names one
	upstream bool   // it has --set-upstream
	unread   bool   // an option may change where it goes, in a way that is not known here
	caution  string // why no rule covers it
}

// Read reports whether text, which parsed as s, is one git push with literal
// words, perhaps after "cd DIR &&".
func Read(text string, s script.Script) (Line, bool) {
	tree, err := script.Tree(text)
	if err != nil || len(tree.Stmts) != 1 || !plainCalls(tree.Stmts[0]) || s.Opaque != "" || len(s.Commands) == 0 {
		return Line{}, false
	}
	last := len(s.Commands) - 1
	for i, c := range s.Commands {
		unknown := func(w script.Word) bool { return w.Computed || strings.ContainsAny(w.Text, "*?[") }
		moves := len(c.Words) == 2 && c.Words[0].Text == "cd" && !strings.HasPrefix(c.Words[1].Text, "-")
		if slices.ContainsFunc(c.Words, unknown) || i < last && !moves {
			return Line{}, false
		}
	}
	git := s.Commands[last]
	var words []string
	for _, w := range git.Words {
		words = append(words, w.Text)
	}
	at := git.Subcommand()
	if words[0] != "git" || at >= len(words) || words[at] != "push" {
		return Line{}, false
	}
	l := Line{dir: git.Dir}
	l.readGitOptions(words[1:at])
	l.readArguments(words[at+1:])
	return l, true
}

// plainCalls reports simple commands joined by &&, with no redirection but 2>&1.
func plainCalls(s *syntax.Stmt) bool {
	other := func(r *syntax.Redirect) bool { return r.Op != syntax.DplOut || r.Word.Lit() != "1" }
	if s.Background || s.Negated || slices.ContainsFunc(s.Redirs, other) {
		return false
	}
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		return len(c.Assigns) == 0
	case *syntax.BinaryCmd:
		return c.Op == syntax.AndStmt && plainCalls(c.X) && plainCalls(c.Y)
	}
	return false
}

func (l *Line) readGitOptions(words []string) {
	for ; len(words) >= 2 && words[0] == "-C"; words = words[2:] {
		if filepath.IsAbs(words[1]) {
			l.dir = words[1]
		} else {
			l.dir += string(filepath.Separator) + words[1] // not cleaned, as git follows a link before ".."
		}
	}
	if len(words) > 0 {
		l.unread, l.caution = true, "it has the option "+words[0]
	}
}

// readArguments knows options only by their whole names. Git also takes them
// shortened or run together, and a rule covers none of those.
func (l *Line) readArguments(words []string) {
	for _, word := range words {
		option, _, _ := strings.Cut(word, "=")
		switch option {
		case "-u", "--set-upstream":
			l.upstream = true
		case "-q", "--quiet", "-v", "--verbose", "-n", "--dry-run", "--porcelain", "--progress", "--no-progress",
			"--all", "--tags", "--follow-tags", "--atomic", "--no-verify":
		case "-f", "--force", "--force-with-lease", "--force-if-includes", "-d", "--delete", "--prune", "--mirror":
			l.caution = destroys
		default:
			l.readOther(word)
		}
	}
}

const destroys = "it can overwrite or delete what is there"

func (l *Line) readOther(word string) {
	switch {
	case strings.HasPrefix(word, "-"):
		// Before the target, it may be an option that takes the next word, or --repo.
		l.unread = l.unread || l.target == ""
		l.caution = "it has the option " + word
	case l.target == "":
		l.target = word
	case destructive(word):
		l.caution = destroys
	}
}

// destructive reports a refspec that forces or deletes.
func destructive(refspec string) bool {
	source, _, _ := strings.Cut(refspec, ":")
	return strings.HasPrefix(source, "+") || strings.Trim(source, "0") == "" // git deletes with the null object too
}
