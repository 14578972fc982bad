package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Resolve turns a path given by a model into the file that it really names,
// which need not exist. It reads no content, and does not judge the result:
// that is the gate's job.
func (w *Workspace) Resolve(given string) (string, error) {
	if strings.ContainsRune(given, 0) {
		return "", errors.New("a path cannot hold a NUL character")
	}
	path := w.Abs(w.Dir, given)
	if w.Climbs(w.Dir, given) {
		return "", fmt.Errorf("%s climbs out of the workspace; if you mean it, give the absolute path %s",
			given, filepath.Clean(w.Abs(w.Origin().Dir, given)))
	}
	path, err := w.follow(path)
	if err != nil {
		return "", err
	}
	if err := checkNames(given, path); err != nil {
		return "", err
	}
	return path, nil
}

// Abs makes a path absolute from dir, expanding ~ and the spellings of [ShellPath].
// It is not cleaned, because ".." after a link does not mean what it seems to.
func (w *Workspace) Abs(dir, path string) string {
	path = ShellPath(path)
	switch {
	case FromHome(path):
		return w.Home + path[1:]
	case filepath.IsAbs(path):
		return path
	case path != "" && os.IsPathSeparator(path[0]): // rooted, on Windows
		return filepath.VolumeName(dir) + path
	}
	return dir + string(filepath.Separator) + path
}

// FromHome reports whether a path starts with a ~ that stands for the home folder.
func FromHome(path string) bool {
	return path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])
}

// Climbs reports whether a path, relative to dir, leaves the workspace by "..".
func (w *Workspace) Climbs(dir, path string) bool {
	return !filepath.IsAbs(ShellPath(path)) && !strings.HasPrefix(path, "~") &&
		slices.Contains(split(path), "..") && !w.Contains(filepath.Join(dir, path))
}

// maxLinks is Linux's own limit on links in one path.
const maxLinks = 40

// Real resolves every link in path as the kernel would. Unlike
// [filepath.EvalSymlinks] it follows dangling links and junctions, and keeps
// the parts that do not exist yet.
func Real(path string) (string, error) {
	path, err := plainPath(path)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		path, err = filepath.Abs(path)
		if err != nil {
			return "", err
		}
	}
	root, parts := splitRoot(path)
	return realUnder(root, parts, path)
}

// realUnder is [Real] for the parts of path that follow a folder that is already resolved.
func realUnder(done string, todo []string, path string) (string, error) {
	for links := 0; len(todo) > 0; {
		next := join(done, todo[0])
		todo = todo[1:]
		target, ok := linkTarget(next)
		if !ok {
			done = next
			continue
		}
		links++
		if links > maxLinks {
			return "", fmt.Errorf("%s: too many levels of symbolic links", path)
		}
		parts := split(target)
		if filepath.IsAbs(target) {
			done, parts = splitRoot(target)
		}
		todo = append(parts, todo...)
	}
	return done, nil
}

func linkTarget(path string) (string, bool) {
	// Windows reports a junction as irregular.
	if info, err := os.Lstat(path); err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return "", false
	}
	target, err := os.Readlink(path)
	return target, err == nil && !isDoor(path, target)
}

func splitRoot(path string) (root string, parts []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), split(path[len(volume):])
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == filepath.Separator })
}

// Fold returns a resolved path in the form in which paths are compared: in
// lower case on the systems whose file systems usually ignore case.
func Fold(path string) string {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}
