package undo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// restorer carries out one phase in two passes: it takes out what is in the way,
// children first, and then puts in what belongs there, parents first. Either pass
// can be run again after a crash. It deletes nothing but empty folders.
type restorer struct {
	ws      *workspace.Workspace
	shelf   *Shelf
	actions []action
	trash   string // the folder for what is taken out

	left     []gap
	unlocked map[string]fs.FileMode // read-only folders that were opened up, and their modes
}

// staging is where a mover waits between the passes. It is in the workspace, so
// that getting there is a rename.
func (r *restorer) staging(mover name) string {
	return filepath.Join(r.ws.Root, ".cell-moving-"+keyOf(r.trash+"/"+string(mover)))
}

// aside returns a free place in the trash for what an action takes out.
func (r *restorer) aside(a action) string {
	return store.FreePath(r.shelf.trash(cmp.Or(a.aside, r.trash), a.Path), "")
}

func (r *restorer) takeOut() error {
	defer r.relock()
	for _, a := range slices.Backward(r.actions) {
		if err := r.takeOutOne(a); err != nil {
			return fmt.Errorf("%s: %w", show(r.ws, a.Path), err)
		}
	}
	return nil
}

func (r *restorer) takeOutOne(a action) error {
	path := a.Path.in(r.ws)
	now := state{State: snapshot.Look(path, a.From.State)}
	switch {
	case now.absent(), now.folder() && a.To.folder():
		return nil
	case a.From.Mover != "" && exists(r.staging(a.From.Mover)):
		return nil
	case a.From.Mover != "":
		return r.transfer(r.staging(a.From.Mover), path)
	case now.Copied() && a.To.Copied():
		return nil // it is replaced in one step, so that it is never missing
	case now.folder() && a.From.folder():
		// A folder stays for as long as it holds files that are not the turn's.
		r.unlock(filepath.Dir(path))
		if os.Remove(path) == nil || a.To.absent() || !a.Force {
			return nil
		}
	case !a.Force && !now.Same(a.From.State):
		r.leave(a)
		return nil
	}
	r.shelf.trashed += now.Size
	return r.transfer(r.aside(a), path)
}

func (r *restorer) leave(a action) { r.left = append(r.left, gap{a.Path, changedSince}) }

func (r *restorer) putIn() error {
	defer r.relock()
	for _, a := range r.actions {
		if err := r.putInOne(a); err != nil {
			return fmt.Errorf("%s: %w", show(r.ws, a.Path), err)
		}
	}
	r.relock()
	for _, a := range slices.Backward(r.actions) {
		path := a.Path.in(r.ws)
		if a.To.folder() && snapshot.Look(path, a.To.State).Kind == snapshot.Folder {
			if err := os.Chmod(path, a.To.Mode); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *restorer) putInOne(a action) error {
	path, source := a.Path.in(r.ws), ""
	if a.To.Mover != "" {
		source = r.staging(a.To.Mover)
	} else if a.Source != "" {
		source = r.shelf.trash(a.Source, a.Path)
	}
	if !exists(source) {
		source = ""
	}
	if a.To.absent() || a.To.opaque() && source == "" { // the second was done before a crash
		return nil
	}
	now := state{State: snapshot.Look(path, a.From.State)}
	switch {
	case now.absent():
		return r.fill(path, a.To, source)
	case now.folder() && a.To.folder(), !a.To.opaque() && snapshot.Look(path, a.To.State).Same(a.To.State):
		return nil
	case now.Copied() && a.To.Copied() && (a.Force || now.Same(a.From.State)):
		return r.replace(a, now, source)
	case a.To.Mover != "": // its place was taken just now, and it must not stay hidden
		r.leave(a)
		return r.transfer(store.FreePath(path, ""), source)
	}
	r.leave(a)
	return nil
}

// fill makes something where there is nothing.
func (r *restorer) fill(path string, to state, source string) error {
	dir := filepath.Dir(path)
	if info, err := snapshot.Stat(dir); err != nil {
		if err := r.fill(dir, state{State: snapshot.State{Kind: snapshot.Folder}}, ""); err != nil {
			return err
		}
	} else if !info.Mode.IsDir() {
		return fmt.Errorf("%s is not a folder", dir)
	}
	r.unlock(dir)
	switch {
	case source != "":
		return r.transfer(path, source)
	case to.folder():
		return os.Mkdir(path, 0o777)
	}
	return r.renameIn(path, to)
}

// replace swaps one file or link for another, once the trash has the old one.
func (r *restorer) replace(a action, now state, source string) error {
	path := a.Path.in(r.ws)
	info, err := snapshot.Stat(path)
	if err != nil {
		return err
	}
	// A file with other names, or in a folder that is not the user's, can only be changed in place.
	bothFiles := now.Kind == snapshot.File && a.To.Kind == snapshot.File && source == ""
	shared := info.Links > 1 && !r.linkedInTrash(a.Path, info)
	inPlace := bothFiles && (shared && !a.Swapped || !r.writable(path))
	if err := duplicate(r.aside(a), path, !inPlace && !shared); err != nil {
		return err
	}
	r.shelf.trashed += now.Size
	r.unlock(filepath.Dir(path))
	switch {
	case inPlace:
		return r.overwrite(path, a.To)
	case source != "" && store.Rename(source, path) == nil:
		return nil
	case source != "":
		if err := duplicate(twinOf(path), source, false); err != nil {
			return err
		}
		return store.Rename(twinOf(path), path)
	}
	return r.renameIn(path, a.To)
}

// linkedInTrash reports whether a crash left a file's other name in the trash.
func (r *restorer) linkedInTrash(n name, info snapshot.Info) bool {
	saved, err := snapshot.Stat(r.shelf.trash(r.trash, n))
	return err == nil && saved.ID == info.ID
}

// writable reports whether a file can be made beside path.
func (r *restorer) writable(path string) bool {
	r.unlock(filepath.Dir(path))
	f, err := os.OpenFile(twinOf(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, store.FileMode)
	if err == nil {
		f.Close()
		os.Remove(f.Name())
	}
	return !errors.Is(err, fs.ErrPermission)
}

func (r *restorer) renameIn(path string, to state) error {
	data, err := r.shelf.Blobs.Get(to.Sum)
	if err != nil {
		return err
	}
	twin := twinOf(path)
	os.Remove(twin)
	defer os.Remove(twin)
	if to.Kind == snapshot.Link {
		err = os.Symlink(string(data), twin)
	} else {
		err = create(twin, bytes.NewReader(data), to.Mode)
	}
	if err != nil {
		return err
	}
	return store.Rename(twin, path)
}

func (r *restorer) overwrite(path string, to state) error {
	data, err := r.shelf.Blobs.Get(to.Sum)
	if err != nil {
		return err
	}
	// The mode is changed only where it must be, since that takes owning the file.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) && os.Chmod(path, store.FileMode) == nil {
		f, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Truncate(int64(len(data))), f.Sync())
	if info, _ := snapshot.Stat(path); info.Mode&snapshot.ModeBits != to.Mode {
		err = errors.Join(err, f.Chmod(to.Mode))
	}
	return errors.Join(err, f.Close())
}

// transfer is [transfer] where either folder, or a folder that moves, may be read-only.
func (r *restorer) transfer(to, from string) error {
	r.unlock(filepath.Dir(from))
	r.unlock(from)
	if err := transfer(to, from); err != nil {
		return err
	}
	if mode, ok := r.unlocked[from]; ok {
		delete(r.unlocked, from)
		r.unlocked[to] = mode
	}
	return nil
}

// unlock makes a folder writable until the end of the pass, if it is the user's.
func (r *restorer) unlock(dir string) {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || info.Mode()&0o700 == 0o700 {
		return
	}
	mode := info.Mode() & snapshot.ModeBits
	if os.Chmod(dir, mode|0o700) == nil {
		r.unlocked[dir] = mode
	}
}

func (r *restorer) relock() {
	for dir, mode := range r.unlocked {
		if info, err := snapshot.Stat(dir); err == nil && info.Mode.IsDir() {
			_ = os.Chmod(dir, mode) // it could be changed a moment ago
		}
	}
	clear(r.unlocked)
}
