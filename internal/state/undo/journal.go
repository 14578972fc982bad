package undo

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"cell/internal/state/undo/gitstate"
	"cell/internal/sys/store"
)

// JournalFile is in a session's undo folder.
const JournalFile = "journal.jsonl"

const version = 2

type op string

const (
	opStart   op = "start"   // the first line: the version, the shelf, and what an earlier journal added up to
	opWrite   op = "write"   // a write is about to make these changes
	opWrote   op = "wrote"   // it made these
	opWatch   op = "watch"   // commands are about to run on these snapshots
	opWatched op = "watched" // they made these changes
	opMove    op = "move"    // an undo or a redo has begun
	opPass    op = "pass"    // it has got this far
	opDone    op = "done"    // it has finished
	opAbort   op = "abort"   // it was rolled back
	opForget  op = "forget"  // nothing can be redone
)

// entry is one line of the journal.
type entry struct {
	Op      op      `json:"op"`
	Version int     `json:"version,omitempty"`
	Ledger  *ledger `json:"ledger,omitempty"`

	Turn      Turn             `json:"turn,omitzero"`
	Changes   []change         `json:"changes,omitempty"`
	Git       *gitstate.Change `json:"git,omitempty"`
	Trash     string           `json:"trash,omitempty"`
	Unwatched []name           `json:"unwatched,omitempty"`
	Missed    string           `json:"missed,omitempty"`

	Watch   *watch `json:"watch,omitempty"`
	Move    *move  `json:"move,omitempty"`
	Passes  int    `json:"passes,omitempty"`
	Skipped []name `json:"skipped,omitempty"`
}

// needsSync is false where a loss of power would lose no content, since parallel
// writes queue for the journal: recovery works out what a write did, and a
// creation overwrites nothing.
func (e *entry) needsSync() bool {
	switch e.Op {
	case opWrote:
		return false
	case opWrite:
		return slices.ContainsFunc(e.Changes, func(c change) bool { return !c.Before.absent() })
	case opWatched:
		return len(e.Changes) > 0 || e.Git != nil || e.Missed != ""
	}
	return true
}

// journal is a session's file of entries. It is opened for each one, since a
// clean-up in another process may replace it in between.
type journal struct {
	path string
	// unsaved are entries that a full disk would not take, for the shelf of that key.
	unsaved []*entry
	key     string
}

// ShelfKey returns the key of the shelf that a journal uses, or "" if there is
// no journal or it is from before shelves.
func ShelfKey(path string) (string, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer f.Close()
	line, _ := bufio.NewReader(f).ReadBytes('\n') // a torn one does not decode
	var start struct {
		Version int
		Ledger  struct{ Shelf string }
	}
	_ = json.Unmarshal(line, &start)
	return start.Ledger.Shelf, store.CheckVersion(path, start.Version, version)
}

// read adds the journal up.
func (j *journal) read() (l ledger, err error) {
	entries, err := j.entries()
	for _, e := range entries {
		l.apply(e)
	}
	return l, err
}

// entries decodes the journal. A torn line stands for a step that was never taken.
func (j *journal) entries() (entries []*entry, err error) {
	data, err := store.ReadFile(j.path)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		e := new(entry)
		if json.Unmarshal(line, e) != nil || e.Op == opStart && e.Ledger == nil {
			continue
		}
		if err := store.CheckVersion(j.path, e.Version, version); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// append writes the unsaved entries and then these, all or none.
func (j *journal) append(key string, entries ...*entry) error {
	file := store.NewAppender(j.path)
	defer file.Close()
	entries = slices.Concat(j.unsaved, entries)
	write := file.Append
	if slices.ContainsFunc(entries, (*entry).needsSync) {
		write = file.AppendAndSync
	}
	size, err := file.Size()
	if err != nil {
		return err
	}
	if size == 0 {
		entries = slices.Insert(entries, 0, &entry{Op: opStart, Version: version, Ledger: &ledger{Shelf: key}})
	}
	var lines bytes.Buffer
	for _, e := range entries {
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	if err := write(lines.Bytes()); err != nil {
		return err
	}
	j.unsaved = nil
	return nil
}

func (j *journal) keep(key string, e *entry) { j.key, j.unsaved = key, append(j.unsaved, e) }

func (j *journal) retry() {
	if len(j.unsaved) > 0 {
		_ = j.append(j.key) // the person has been warned
	}
}
