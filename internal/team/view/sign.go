package view

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cell/internal/state/undo/blob"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// After a crash the user may start a new session, which knows nothing of the old one's
// views. So a merge puts up a sign in the data folder, and holds its view's lock meanwhile.
// A sign whose view is not locked is that of a merge that was cut short.

const signFolder = "merging"

func signKey(path string) string { return blob.Of([]byte(path)).String()[:16] }

func (f folder) signPath() string {
	return filepath.Join(f.origin.DataRoot, signFolder, signKey(f.origin.Root)+"-"+signKey(f.dir))
}

// signed runs a merge under the view's lock and its sign.
func (f folder) signed(merge func() error) error {
	lock, err := store.Acquire(f.path(lockFile))
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := os.MkdirAll(filepath.Dir(f.signPath()), store.DirMode); err != nil {
		return err
	}
	defer f.removeSign()
	if err := os.WriteFile(f.signPath(), []byte(f.dir), store.FileMode); err != nil {
		return err
	}
	return merge()
}

// removeSign leaves the sign of a merge that is not settled.
func (f folder) removeSign() {
	if !f.has(mergeFile) {
		_ = os.Remove(f.signPath()) // if it stays, the next start finds nothing to do
	}
}

// RecoverAll takes back every merge into the workspace that a crash cut short, whichever
// session it belongs to. Its error also names what could not be put back.
func RecoverAll(ws *workspace.Workspace, environ []string) (all error) {
	signs, _ := os.ReadDir(filepath.Join(ws.DataRoot, signFolder)) // there is none before the first merge
	for _, sign := range signs {
		if !strings.HasPrefix(sign.Name(), signKey(ws.Root)) {
			continue
		}
		path := filepath.Join(ws.DataRoot, signFolder, sign.Name())
		dir, err := os.ReadFile(path)
		f := folder{string(dir), ws, environ}
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && f.signPath() != path: // it is just going, or coming
		case err != nil:
			all = errors.Join(all, err)
		case !f.has(headerFile): // the merge is whole, or its session was deleted
			_ = os.Remove(path)
		default:
			all = errors.Join(all, f.recoverAbandoned())
		}
	}
	return all
}

func (f folder) recoverAbandoned() error {
	lock, err := store.TryAcquire(f.path(lockFile))
	if errors.Is(err, store.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()
	defer f.removeSign()
	left, err := f.settle()
	return errors.Join(err, LeftError(f.origin, left))
}
