package view

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// What a view's folder holds.
const (
	headerFile    = "view.json"
	basesFile     = "bases.jsonl"
	mergeFile     = "merge.json" // only while a merge is being applied
	lockFile      = "merge.lock"
	contentFolder = "content" // the bytes of every version, each named by its sum
	layerFolder   = "layer"   // the overlay's
	copyFolder    = "tree"
	stagedFolder  = "staged" // the files of a merge that have not yet moved into the workspace
	scratchFolder = "scratch"
	detachFile    = "detaching" // names a folder whose files are in its twin
)

// name is a path below a root, with forward slashes. The root itself is ".".
type name string

func (n name) in(root string) string   { return filepath.Join(root, filepath.FromSlash(string(n))) }
func (n name) child(entry string) name { return name(path.Join(string(n), entry)) }
func (n name) parent() name            { return name(path.Dir(string(n))) }

// MarshalText keeps a name that is not UTF-8.
func (n name) MarshalText() ([]byte, error) {
	return []byte((&url.URL{Path: string(n)}).EscapedPath()), nil
}

func (n *name) UnmarshalText(text []byte) error {
	plain, err := url.PathUnescape(string(text))
	if err == nil && !filepath.IsLocal(plain) {
		err = fmt.Errorf("%q is outside the workspace", plain)
	}
	*n = name(plain)
	return err
}

// version is what is at a path at some moment. The zero value is nothing at all.
type version struct {
	// Mode has a file's or folder's permissions, or is just ModeSymlink.
	Mode fs.FileMode `json:"mode,omitempty"`
	Sum  blob.Sum    `json:"sha256,omitzero"`
	// Large marks a file whose bytes are not kept. Its Sum is that of its size and time.
	Large bool `json:"large,omitempty"`
}

func (v version) absent() bool  { return v == version{} }
func (v version) link() bool    { return v.Mode&fs.ModeSymlink != 0 }
func (v version) regular() bool { return !v.absent() && v.Mode.IsRegular() }

// same is ==, except that any folder counts as the same.
func (v version) same(other version) bool { return v == other || v.Mode.IsDir() && other.Mode.IsDir() }

// file returns v, or nothing for a folder. A view tracks only files and links, as git does.
func (v version) file() version {
	if v.Mode.IsDir() {
		return version{}
	}
	return v
}

// folder is where a view is kept, whether or not it is open.
type folder struct {
	dir     string
	origin  *workspace.Workspace
	environ []string
}

func (f folder) path(entry ...string) string { return filepath.Join(f.dir, filepath.Join(entry...)) }

// real returns where a name is in the workspace.
func (f folder) real(n name) string { return n.in(f.origin.Root) }

func (f folder) show(n name) string { return f.origin.Show(f.real(n)) }

// look returns the version at a path, and keeps its bytes. It follows no link, and
// takes a socket or the like for nothing.
func (f folder) look(path string) (version, error) {
	info, err := snapshot.Stat(path)
	switch {
	case snapshot.Missing(err):
		return version{}, nil
	case err != nil:
		return version{}, err
	case info.Mode.IsDir():
		return version{Mode: fs.ModeDir | info.Mode.Perm()}, nil
	case info.Mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return version{}, err
		}
		return f.keep(fs.ModeSymlink, []byte(target))
	case !info.Mode.IsRegular():
		return version{}, nil
	case info.Size > snapshot.MaxFile:
		return version{info.Mode.Perm(), blob.Of(fmt.Append(nil, info.Size, info.Modified)), true}, nil
	}
	data, err := readUnlinked(path)
	if err != nil {
		return version{}, err
	}
	return f.keep(info.Mode.Perm(), data)
}

// readUnlinked makes sure that no command swapped the file for a link to a secret.
func readUnlinked(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|noWait, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil {
		return nil, err
	}
	real, err := workspace.Real(path)
	named, statErr := os.Lstat(path)
	if errors.Join(err, statErr) != nil || real != path || !opened.Mode().IsRegular() || !os.SameFile(opened, named) {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errChanging}
	}
	return io.ReadAll(io.LimitReader(file, opened.Size()))
}

var errChanging = errors.New("it is still being changed")

// keep stores bytes, and returns the version that has them.
func (f folder) keep(mode fs.FileMode, data []byte) (version, error) {
	v := version{Mode: mode, Sum: blob.Of(data)}
	path := f.path(contentFolder, v.Sum.String())
	if info, err := os.Stat(path); err == nil && info.Size() == int64(len(data)) { // else a crash cut it short
		return v, nil
	}
	return v, os.WriteFile(path, data, store.FileMode)
}

// content returns a version's bytes. A folder and an absent file have none.
func (f folder) content(v version) ([]byte, error) {
	switch {
	case v.file().absent():
		return nil, nil
	case v.Large:
		return nil, fmt.Errorf("it is over %d MiB, which is too large to merge", snapshot.MaxFile>>20)
	}
	data, err := os.ReadFile(f.path(contentFolder, v.Sum.String()))
	if err == nil && blob.Of(data) != v.Sum {
		err = errors.New("its stored copy is damaged")
	}
	return data, err
}

// put makes a file or a link where there is nothing, with the folders above it.
func (f folder) put(path string, v version) error {
	data, err := f.content(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if v.link() {
		return os.Symlink(string(data), path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, store.FileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Chmod(v.Mode), file.Sync(), file.Close())
}

// emptyScratch returns an empty folder for the files of one step.
func (f folder) emptyScratch() (string, error) {
	dir := f.path(scratchFolder)
	return dir, errors.Join(os.RemoveAll(dir), os.Mkdir(dir, store.DirMode))
}

// entries lists a folder. Whatever else is there has none.
func entries(path string) ([]fs.DirEntry, error) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return nil, nil
	}
	return os.ReadDir(path)
}

func exists(path string) bool {
	_, err := snapshot.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := snapshot.Stat(path)
	return err == nil && info.Mode.IsDir()
}
