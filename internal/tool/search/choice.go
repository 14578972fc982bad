package search

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"cell/internal/sys/walk"
	"cell/internal/sys/workspace"
)

// choice is which files a call to rg wants. The zero value wants them all.
type choice struct {
	include, exclude globs
	endings          []string // of names, in lower case
	described        string   // for the result to repeat
}

// parseChoice reads rg's glob and file_type. A glob may be several, apart by
// spaces or commas, and one that starts with ! leaves files out.
func parseChoice(glob, fileType string) (c choice, err error) {
	for _, pattern := range splitGlobs(glob) {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if strings.HasPrefix(pattern, "../") || strings.HasPrefix(pattern, "~/") {
			return c, fmt.Errorf("glob: %q leaves the folder being searched; give that folder as path", shorten(pattern))
		}
		parsed, err := parseGlobs(pattern)
		if err != nil {
			return c, fmt.Errorf("glob: %w", err)
		}
		if negated {
			c.exclude = append(c.exclude, parsed...)
		} else {
			c.include = append(c.include, parsed...)
		}
	}
	for _, name := range strings.FieldsFunc(strings.ToLower(fileType), isSeparator) {
		c.endings = append(c.endings, endingsOf(strings.TrimLeft(name, "*."))...)
	}
	c.described = shorten(strings.TrimSpace(strings.Join(c.endings, " ") + " " + glob))
	return c, nil
}

func isSeparator(r rune) bool { return r == ',' || r == ' ' || r == '|' }

// splitGlobs cuts a list, but not within braces, nor a name that has a space in it.
func splitGlobs(list string) (patterns []string) {
	depth, start := 0, 0
	for i, r := range list + "," {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case i == len(list), depth <= 0 && (r == ',' || r == ' ' && strings.ContainsAny(list[start:i], "*!")):
			if pattern := strings.TrimSpace(list[start:i]); pattern != "" {
				patterns = append(patterns, pattern)
			}
			start = i + 1
		}
	}
	return patterns
}

// endingsOf returns how the names of a language's files end. Any other word is an extension.
func endingsOf(name string) []string {
	if name == "" {
		return nil
	}
	languages := map[string]string{
		"python": ".py .pyi", "rust": ".rs", "golang": ".go", "ruby": ".rb", "perl": ".pl .pm",
		"javascript": ".js .jsx .mjs .cjs", "typescript": ".ts .tsx .mts .cts",
		"c++": ".cpp .cc .cxx .hpp .hh .hxx .h", "csharp": ".cs", "c#": ".cs", "objc": ".m .h",
		"kotlin": ".kt .kts", "haskell": ".hs", "elixir": ".ex .exs", "erlang": ".erl .hrl", "ocaml": ".ml .mli",
		"clojure": ".clj .cljs .cljc", "julia": ".jl", "fortran": ".f .f90", "powershell": ".ps1 .psm1",
		"shell": ".sh .bash .zsh", "bash": ".sh", "markdown": ".md", "text": ".txt", "yaml": ".yml",
		"protobuf": ".proto", "terraform": ".tf", "make": ".mk /makefile", "makefile": "/makefile",
		"docker": "/dockerfile", "dockerfile": "/dockerfile", "cmake": "/cmakelists.txt",
	}
	return append(strings.Fields(languages[name]), "."+name)
}

// wants judges a file. A glob may start at the folder being searched, or as in
// ripgrep at the working directory, from which shown leads.
func (c choice) wants(f walk.File, shown func(string) string) bool {
	if len(c.endings) > 0 {
		name := "/" + strings.ToLower(path.Base(f.Rel))
		if !slices.ContainsFunc(c.endings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			return false
		}
	}
	matches := func(gs globs) bool { return len(gs) > 0 && (gs.match(f.Rel) || gs.match(shown(f.Path))) }
	return (len(c.include) == 0 || matches(c.include)) && !matches(c.exclude)
}

// walkOptions lets a search into dot files, such as those in .github. It stays out
// of version control's own folders and of where credentials are kept, and so out of
// all the dot files of a home folder.
func (c choice) walkOptions(ws *workspace.Workspace, root string) walk.Options {
	options := walk.Options{Enter: func(rel string) bool { return !c.exclude.match(rel) }}
	if !workspace.Within(root, ws.Home) {
		options.Hidden = func(name string) bool {
			return !slices.Contains([]string{
				".git", ".hg", ".svn", ".jj", ".ssh", ".gnupg", ".aws", ".kube", ".docker", ".terraform", ".secrets", ".env",
				".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".envrc", ".dev.vars",
			}, strings.ToLower(name))
		}
	}
	return options
}
