package script

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"cell/internal/sys/workspace"
)

// maxEntries bounds the folder entries that the globs of one line may read.
const maxEntries = 1 << 17

// globber expands globs against the disk.
type globber struct {
	vars    map[string]string
	entries int // read so far
}

// Globber returns a function that replaces globs with what they match in dir, as the
// shell would. All its calls together read a bounded number of entries.
func (s Script) Globber() func(words []Word, dir string) []Word {
	return (&globber{vars: s.vars}).expand
}

// expand replaces globs with what they match in dir. One that reads too much becomes a computed word.
func (g *globber) expand(words []Word, dir string) (expanded []Word) {
	config := &expand.Config{ReadDir2: g.readDir, Env: expand.FuncEnviron(func(name string) string {
		if name == "PWD" {
			return dir
		}
		return g.vars[name]
	})}
	var previous *syntax.Word
	for _, w := range words {
		switch w.glob {
		case nil:
			expanded = append(expanded, w)
		case previous: // its braces were expanded with the word before
		default:
			fields, err := expand.Fields(config, w.glob)
			for _, text := range fields {
				expanded = append(expanded, Word{Text: text})
			}
			if err != nil || g.entries > maxEntries {
				expanded = append(expanded, Word{Text: w.Text, Computed: true})
			}
		}
		previous = w.glob
	}
	return expanded
}

func (g *globber) readDir(dir string) ([]fs.DirEntry, error) {
	// Opening anything but a folder could block, as a named pipe does.
	if g.entries > maxEntries || !isFolder(dir) {
		return nil, fs.ErrNotExist
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, nil // a shell finds no match in a folder that it cannot read
	}
	defer f.Close()
	entries, err := f.ReadDir(maxEntries + 1 - g.entries)
	g.entries += len(entries)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// locate returns the absolute path that name stands for in dir. Links in its parent are
// resolved, and the last element is only if a slash follows it.
func locate(dir, name string) string {
	name = workspace.ShellPath(name)
	if !filepath.IsAbs(name) {
		name = dir + string(filepath.Separator) + name // Join would apply ".." before the links
	}
	parent, last := filepath.Split(name)
	return filepath.Join(resolve(parent), last)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	resolved := filepath.VolumeName(path) + string(filepath.Separator)
	rest := strings.Split(filepath.ToSlash(path[len(filepath.VolumeName(path)):]), "/")
	for len(rest) > 0 {
		next, err := filepath.EvalSymlinks(filepath.Join(resolved, rest[0]))
		if err != nil {
			break
		}
		resolved, rest = next, rest[1:]
	}
	return filepath.Join(resolved, filepath.Join(rest...))
}
