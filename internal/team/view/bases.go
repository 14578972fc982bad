package view

import (
	"bytes"
	"encoding/json"

	"cell/internal/chat"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
)

// base is the version of a file that the child's own is derived from.
type base struct {
	Name name `json:"path"`
	version
	// Unknown says that the workspace's file changed before its base was noted. Any
	// difference from the child's is then a conflict.
	Unknown bool `json:"unknown,omitempty"`
	// Marked says that a conflict was marked in the view's file.
	Marked bool `json:"marked,omitempty"`
}

// bases is a view's journal of them, in which the last line for a path counts.
type bases struct {
	path    string
	journal *store.Appender
	of      map[name]base
}

func newBases(f folder) *bases {
	path := f.path(basesFile)
	return &bases{path: path, journal: store.NewAppender(path), of: map[name]base{}}
}

func (bs *bases) load() error {
	data, err := store.ReadFile(bs.path)
	for line := range bytes.Lines(data) {
		var b base
		if json.Unmarshal(line, &b) == nil { // a crash may have torn it
			bs.of[b.Name] = b
		}
	}
	return err
}

func (bs *bases) set(b base) error {
	line, _ := json.Marshal(b) // no field of it can fail
	if err := bs.journal.Append(append(line, '\n')); err != nil {
		return err
	}
	bs.of[b.Name] = b
	return nil
}

// BeforeWrite notes the bases of files that a tool is about to change. Such a file
// is merged even if git ignores it.
func (v *View) BeforeWrite(changes []*chat.Change) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, c := range changes {
		if err := v.noteBase(nameIn(v.Workspace.Root, c.Path)); err != nil {
			return err
		}
	}
	return nil
}

// AfterCommand notes the bases of what commands have changed, while the workspace
// still has them. A copy has had its bases from the start.
func (v *View) AfterCommand() error {
	if !v.header.Overlay {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.scan(v.noteBase, func(name) {})
}

// noteBase works out a file's base, unless it has one.
func (v *View) noteBase(n name) (err error) {
	if _, noted := v.bases.of[n]; noted {
		return nil
	}
	b := base{Name: n}
	if v.showsThrough(n) {
		b.version, err = v.folder.look(v.tree(n))
	} else {
		b.version, err = v.folder.look(v.folder.real(n))
		// The time is taken second, so that a change between the two is not missed.
		b.Unknown = !b.file().absent() && v.changedMeanwhile(n)
	}
	if err != nil {
		return err
	}
	b.version = b.file()
	if b.Unknown {
		b.version = version{}
	}
	return v.bases.set(b)
}

// changedMeanwhile reports whether the workspace's file may have changed since the view last matched it.
func (v *View) changedMeanwhile(n name) bool {
	info, _ := snapshot.Stat(v.folder.real(n))
	changed := info.Changed > v.header.Since
	// A file that came along with a renamed folder has its old times. A rename sets only
	// one time of that folder, where a change to its entries sets both.
	for dir := n.parent(); dir != "." && !changed; dir = dir.parent() {
		info, _ = snapshot.Stat(v.folder.real(dir))
		changed = info.Changed > v.header.Since && info.Changed != info.Modified
	}
	return changed
}
