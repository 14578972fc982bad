package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/snapshot"
)

// The ops that only version 1 has. It shares start, write, wrote, done, abort and forget.
const (
	v1OpCommand op = "command" // a command is about to run on what has been seen
	v1OpRan     op = "ran"     // it made these changes
	v1OpMissed  op = "missed"  // one ran that could not be watched
	v1OpUndo    op = "undo"
	v1OpRedo    op = "redo"
)

// v1State is what was at a path, and where in the packs its content is.
type v1State struct {
	Kind   snapshot.Kind `json:"kind"`
	Mode   fs.FileMode   `json:"mode"`
	Sum    blob.Sum      `json:"sha256"`
	Pack   string        `json:"pack"`
	Offset int64         `json:"offset"`
	Size   int64         `json:"size"`
}

func (st v1State) plain() snapshot.State {
	return snapshot.State{Kind: st.Kind, Mode: st.Mode, Sum: st.Sum, Size: st.Size}
}

// read returns as much of the content as the packs have.
func (st v1State) read(packs string) ([]byte, error) {
	if st.Pack == "" || st.Offset < 0 {
		return nil, nil
	}
	f, err := os.Open(filepath.Join(packs, filepath.Base(st.Pack)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, st.Offset, min(max(st.Size, 0), snapshot.MaxFile)))
}

type v1Change struct {
	Path   name    `json:"path"`
	Before v1State `json:"before"`
	After  v1State `json:"after"`

	left string // why it must not be taken back
}

// v1Sight is what a snapshot saw at a path.
type v1Sight struct {
	Path name `json:"path"`
	v1State
	// Stamp is a file's size and times. Something opaque that has none was not looked at.
	Stamp [3]int64 `json:"stamp"`
}

func (s v1Sight) ignored() bool { return s.Kind == snapshot.Opaque && s.Stamp == [3]int64{} }

type v1Record struct {
	Turn    Turn       `json:"turn"`
	Changes []v1Change `json:"changes"`
	Missed  bool       `json:"missed"`
}

type v1Entry struct {
	Op      op          `json:"op"`
	Turn    Turn        `json:"turn"`
	Changes []v1Change  `json:"changes"`
	Roots   []name      `json:"roots"`
	Seen    []v1Sight   `json:"seen"`  // how the snapshot differs from the one before
	Turns   []*v1Record `json:"turns"` // those kept from an earlier journal
}

// paths returns every path in the entry, to be read or rewritten.
func (e *v1Entry) paths() (paths []*name) {
	for i := range e.Roots {
		paths = append(paths, &e.Roots[i])
	}
	for i := range e.Seen {
		paths = append(paths, &e.Seen[i].Path)
	}
	for _, r := range append([]*v1Record{{Changes: e.Changes}}, e.Turns...) {
		for i := range r.Changes {
			paths = append(paths, &r.Changes[i].Path)
		}
	}
	return paths
}

// parseVersion1 skips a torn line, which stands for a step that was never taken.
func parseVersion1(journal []byte) (entries []*v1Entry) {
	for line := range bytes.Lines(journal) {
		e := new(v1Entry)
		if json.Unmarshal(line, e) == nil && !slices.Contains(e.Turns, nil) {
			entries = append(entries, e)
		}
	}
	return entries
}

// v1Ledger is what a version 1 journal adds up to.
type v1Ledger struct {
	done, undone []*v1Record // stacks
	seen         map[name]v1Sight
	written      map[name]bool

	write, command, move *v1Entry // begun and not ended
	commandFrom          int      // how many changes its turn had when the command began
}

func replayVersion1(entries []*v1Entry, rename func(name) name) *v1Ledger {
	l := &v1Ledger{seen: map[name]v1Sight{}, written: map[name]bool{}}
	for _, e := range entries {
		for _, path := range e.paths() {
			*path = rename(*path)
		}
		l.apply(e)
	}
	return l
}

// of returns a turn's record, and starts it if need be.
func (l *v1Ledger) of(t Turn) *v1Record {
	if len(l.done) == 0 || l.done[len(l.done)-1].Turn != t {
		l.done = append(l.done, &v1Record{Turn: t})
	}
	return l.done[len(l.done)-1]
}

func (l *v1Ledger) apply(e *v1Entry) {
	switch e.Op {
	case opStart:
		l.done = e.Turns
	case opWrite:
		l.write = e
	case opWrote:
		l.wrote(e)
	case v1OpCommand:
		l.command, l.commandFrom = e, len(l.of(e.Turn).Changes)
	case v1OpRan:
		l.ran(e)
	case v1OpMissed:
		l.of(e.Turn).Missed = true
	case v1OpUndo, v1OpRedo:
		l.move = e
	case opDone:
		l.moved()
	case opAbort:
		l.move = nil
	case opForget:
		l.undone = nil
	}
	for _, sight := range e.Seen {
		l.seen[sight.Path] = sight
		if sight.Kind == snapshot.Absent && !l.written[sight.Path] {
			delete(l.seen, sight.Path)
		}
	}
	if l.command == nil {
		l.dropIfEmpty()
	}
}

func (l *v1Ledger) dropIfEmpty() {
	if last := len(l.done) - 1; last >= 0 && len(l.done[last].Changes) == 0 && !l.done[last].Missed {
		l.done = l.done[:last]
	}
}

func (l *v1Ledger) wrote(e *v1Entry) {
	r := l.of(e.Turn)
	r.Changes, l.write = append(r.Changes, e.Changes...), nil
	for _, c := range e.Changes {
		if c.After.Kind != snapshot.Folder {
			l.written[c.Path] = true
		}
	}
}

// ran adds a command's changes. They replace those of the writes that landed meanwhile.
func (l *v1Ledger) ran(e *v1Entry) {
	r, whole := l.of(e.Turn), map[name]bool{}
	for _, c := range e.Changes {
		whole[c.Path] = true
	}
	from := min(l.commandFrom, len(r.Changes))
	rest := slices.DeleteFunc(r.Changes[from:], func(c v1Change) bool { return whole[c.Path] })
	r.Changes, l.command = append(r.Changes[:from+len(rest)], e.Changes...), nil

	// Version 1 made no change of an ignored thing that was moved or deleted, but it saw it go.
	for _, sight := range e.Seen {
		if last := l.seen[sight.Path]; last.ignored() && sight.Kind == snapshot.Absent && !whole[sight.Path] {
			r.Changes = append(r.Changes, v1Change{Path: sight.Path, Before: last.v1State})
		}
	}
}

func (l *v1Ledger) moved() {
	switch {
	case l.move == nil:
	case l.move.Op == v1OpUndo:
		l.undone = append(l.undone, l.of(l.move.Turn))
		l.done = l.done[:len(l.done)-1]
	case len(l.undone) > 0:
		l.done = append(l.done, l.undone[len(l.undone)-1])
		l.undone = l.undone[:len(l.undone)-1]
	}
	l.move = nil
}
