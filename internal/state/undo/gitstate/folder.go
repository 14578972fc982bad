package gitstate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"cell/internal/sys/store"
)

// maxFile is the size of the largest file that is read from a git folder.
const maxFile = 1 << 30

// folder is a git folder. No link leads a read or a write out of it.
type folder struct {
	*os.Root
	seen *stamps // if not nil, gets a stamp of all that is read
}

// layout is where a work tree's repository lives.
type layout struct {
	own    folder // HEAD, the index and the operation under way
	shared folder // refs and objects; differs from own only in a linked worktree
	place  string // names both, and stays the same when the work tree is renamed with its .git
}

// locate opens the repository of the work tree at root. It returns nil if there is none.
func locate(root string) (*layout, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	own := follow(root, ".git", "gitdir: ", filepath.Join(root, ".git"))
	shared := follow(own, "commondir", "", own)
	for _, needed := range []string{filepath.Join(own, "HEAD"), filepath.Join(shared, "objects")} {
		if _, err := os.Lstat(needed); err != nil {
			return nil, unlessAbsent(err)
		}
	}
	l := &layout{place: strings.TrimPrefix(own, root)}
	if shared != own {
		l.place += " in " + strings.TrimPrefix(shared, root)
	}
	l.place = strings.ToValidUTF8(l.place, "?")
	if l.own.Root, err = os.OpenRoot(own); err != nil {
		return nil, err
	}
	if l.shared.Root, err = os.OpenRoot(shared); err != nil {
		l.own.Close()
		return nil, err
	}
	return l, nil
}

// follow resolves the folder that the file dir/name points to, or fallback if there is no such file.
func follow(dir, name, prefix, fallback string) string {
	target := fallback
	if data, err := store.ReadRegular(filepath.Join(dir, name), 8<<10); err == nil && len(data) > 0 {
		target = strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		return resolved
	}
	return target
}

func (l *layout) close() {
	l.own.Close()
	l.shared.Close()
}

// idSize is the length of an object's id in bytes.
func (l *layout) idSize() int {
	if l.hasSetting("objectformat=sha256") {
		return 32
	}
	return 20
}

// hasSetting reports whether the repository's config has a line that, without its spaces, is setting.
func (l *layout) hasSetting(setting string) bool {
	for line := range strings.Lines(l.shared.line("config")) {
		if strings.EqualFold(strings.Join(strings.Fields(line), ""), setting) {
			return true
		}
	}
	return false
}

// unlessAbsent drops an error that only says that a path does not exist.
func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

func (f folder) path(name string) string { return filepath.Join(f.Name(), name) }

// read returns a file's content, or nothing if it is missing or is a folder.
func (f folder) read(name string) ([]byte, error) {
	f.seen.add(f.path(name))
	file, err := f.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("%s is not a regular file of at most 1 GiB", f.path(name))
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(file)
	return content.Bytes(), err
}

// line returns the content of a file of one line, or "" if it cannot be read.
func (f folder) line(name string) string {
	data, _ := f.read(name)
	return string(bytes.TrimSpace(data))
}

// list returns what a folder holds, or nothing if it is not a folder.
func (f folder) list(dir string) ([]fs.DirEntry, error) {
	f.seen.add(f.path(dir))
	info, err := f.Lstat(dir)
	if err != nil || !info.IsDir() {
		return nil, unlessAbsent(err)
	}
	entries, err := os.ReadDir(f.path(dir))
	return entries, unlessAbsent(err)
}

// files returns the names of the regular files below dir, apart from lock files.
func (f folder) files(dir string) ([]string, error) {
	entries, err := f.list(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.Type().IsRegular() && !strings.HasSuffix(name, ".lock") {
			names = append(names, name)
		}
		if entry.IsDir() {
			below, err := f.files(name)
			if err != nil {
				return nil, err
			}
			names = append(names, below...)
		}
	}
	return names, nil
}
