package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/sys/store"
)

// sortOut splits changes into those that can be made now and the paths where
// that would lose someone's work. One that is made already is in neither.
// Resuming allows for the states that restore passes through.
func sortOut(changes []change, resuming bool) (ready []change, conflicts []string) {
	planned := map[string]state{}
	for _, c := range changes {
		planned[c.path()] = c.After
	}
	for _, c := range changes {
		now, _ := look(c.path())
		expected := now.same(c.Before) && !c.tangled ||
			now.Kind == folder && (c.Before.Kind == folder || c.After.Kind == folder) ||
			resuming && now.Kind == absent && c.Before.Kind != c.After.Kind
		switch {
		case now.same(c.After):
		case !expected, c.After.Kind != absent && blocked(c, now, planned):
			conflicts = append(conflicts, c.path())
		case now.same(c.Before): // which has the content that a rollback needs
			ready = append(ready, c)
		default:
			c.Before = now
			ready = append(ready, c)
		}
	}
	return ready, conflicts
}

// blocked reports whether something that is to stay is in the way of a change:
// inside a folder that becomes a file, or in the place of a parent folder.
func blocked(c change, now state, planned map[string]state) bool {
	if now.Kind == folder && c.After.Kind != folder {
		return filepath.WalkDir(c.path(), func(path string, _ fs.DirEntry, err error) error {
			if _, ok := planned[path]; !ok {
				return fs.ErrExist
			}
			return err
		}) != nil
	}
	for dir := filepath.Dir(c.path()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := lstat(dir); err == nil && planned[dir].Kind != folder {
			return !info.IsDir()
		}
	}
	return false
}

// restore makes changes that are sorted parents first.
func (s *Store) restore(changes []change) error {
	for _, c := range changes {
		if c.Before.Kind == folder && c.Before.Mode&0o700 != 0o700 {
			_ = os.Chmod(c.path(), c.Before.Mode|0o700) // if this matters, a later step fails
		}
	}
	for _, c := range slices.Backward(changes) {
		if c.Before.Kind != absent && c.Before.Kind != c.After.Kind {
			// A folder stays for as long as it holds files that are not the turn's.
			if err := os.Remove(c.path()); err != nil && !missing(err) && (c.Before.Kind != folder || c.After.Kind != absent) {
				return err
			}
		}
	}
	for _, c := range changes {
		if err := s.put(c.path(), c.After); err != nil {
			return fmt.Errorf("%s: %w", s.Workspace.Show(c.path()), err)
		}
	}
	for _, c := range slices.Backward(changes) {
		if c.After.Kind == folder {
			if err := os.Chmod(c.path(), c.After.Mode); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) put(path string, st state) error {
	switch st.Kind {
	case absent:
		return nil
	case folder:
		return os.MkdirAll(path, 0o777)
	}
	data, err := s.packs.read(st.blob)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// The name is fixed so that finishing after a crash clears it away.
	twin := filepath.Join(filepath.Dir(path), ".cell-undo-"+sum([]byte(path))[:16])
	os.Remove(twin)
	defer os.Remove(twin)
	if st.Kind == link {
		err = os.Symlink(string(data), twin)
	} else {
		err = create(twin, data, st.Mode)
	}
	if err != nil {
		return err
	}
	return store.Rename(twin, path)
}

func create(path string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Chmod(mode), f.Sync(), f.Close())
}
