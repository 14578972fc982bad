package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/walk"
	"cell/internal/sys/workspace"
)

const (
	maxCompletions = 200
	maxEntries     = 50_000 // of a folder, looked at for one completion
	maxPaths       = 200_000
	longestWalk    = 5 * time.Second
)

// Mention returns path as a message names it: after an @, and quoted if need be.
func Mention(path string) string {
	switch {
	case !strings.ContainsFunc(path, endsMention) && !isQuoted(path):
		return "@" + path
	case !strings.Contains(path, `"`):
		return `@"` + path + `"`
	}
	escaped := []rune{'@'}
	for _, r := range path {
		if needsEscape(r) {
			escaped = append(escaped, '\\')
		}
		escaped = append(escaped, r)
	}
	return string(escaped)
}

// LastMention finds the mention that words end in, while it is being typed. It returns
// the path so far, and how many bytes that takes with its @ and quotes, or 0 if there is none.
func LastMention(words string) (partial string, length int) {
	start := max(len(words)-maxMention, 0)
	start += strings.LastIndexByte(words[start:], '\n') + 1
	for at := start; at < len(words); at++ {
		if !startsMention(words, at) {
			continue
		}
		rest := words[at+1:]
		partial, length = unescaped(rest)
		ended := length < len(rest)
		if isQuoted(rest) {
			partial, _, ended = strings.Cut(rest[1:], rest[:1])
		}
		if !ended {
			return partial, len(words) - at
		}
	}
	return "", 0
}

// Paths returns the files and folders below the working directory that git does not ignore,
// shortest first. Folders end in "/". whole is false if there were too many to list.
func (s *Session) Paths(ctx context.Context) (paths []string, whole bool) {
	ctx, cancel := context.WithTimeout(ctx, longestWalk)
	defer cancel()
	add := func(path string) bool {
		if typable(path) {
			paths = append(paths, path)
		}
		if len(paths) >= maxPaths {
			cancel()
		}
		return true
	}
	options := walk.Options{
		Hidden: func(name string) bool { return name == ".github" },
		Enter:  func(folder string) bool { return add(folder + "/") },
	}
	for file, err := range walk.Files(ctx, s.Workspace, s.Workspace.Dir, options) {
		if err == nil {
			add(file.Rel)
		}
	}
	whole = ctx.Err() == nil
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return paths, whole
}

func typable(name string) bool {
	return untrusted.Printable(name) == name && !strings.ContainsAny(name, "\n\t")
}

// CompletePath returns, sorted, the paths that start with partial, which has no
// @ or quotes. Folders end in "/". A hidden name shows once its dot is typed.
func (s *Session) CompletePath(partial string) (paths []string) {
	w := s.Workspace
	folder, start := filepath.Split(partial)
	dir, err := w.Resolve(folder + ".")
	if err != nil || w.Protected(dir) != "" {
		return nil
	}
	names, _ := walk.Names(dir, maxEntries) // a folder that cannot be read offers nothing
	for _, name := range names {
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' || !typable(name) {
			continue
		}
		path, err := workspace.Real(filepath.Join(dir, name))
		if err != nil || w.Protected(path) != "" {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			name += "/"
		}
		paths = append(paths, folder+name)
		if len(paths) == maxCompletions {
			break
		}
	}
	return paths
}
