package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"cell/internal/sys/store"
)

// IsVersion1 reports whether a session's undo folder still has contents of its own, and no shelf.
func IsVersion1(dir string) bool {
	if !exists(filepath.Join(dir, "packs")) {
		return false
	}
	key, err := ShelfKey(filepath.Join(dir, JournalFile))
	return key == "" && err == nil
}

// WeighVersion1 describes a session's undo folder as one thing, if it is of version 1.
func WeighVersion1(dir string) (w Weight, found bool) {
	if !IsVersion1(dir) {
		return w, false
	}
	if info, err := os.Stat(filepath.Join(dir, JournalFile)); err == nil {
		w.Used = info.ModTime()
	}
	w.Bytes = store.TreeSize(dir, filepath.Join(dir, redoFolder))
	w.Spared = exists(filepath.Join(dir, busyFile)) // a crash left a step to be finished
	return w, true
}

// ExpireVersion1 drops all the turns of a version 1 store, and returns how many they were. Its session must not be
// using it. From then on the session uses the shelf of the workspace at root.
func ExpireVersion1(dir, root string) (expired int, err error) {
	a := &account{path: filepath.Join(dir, JournalFile)}
	data, err := store.ReadFile(a.path)
	if err != nil {
		return 0, err
	}
	a.settled = expiredTurnsOfVersion1(data)
	a.settled.Shelf = keyOf(root)
	// The contents go first, to make room for the journal. Their folder goes last, as it marks the version.
	packs := filepath.Join(dir, "packs")
	files, err := os.ReadDir(packs)
	for _, file := range files {
		err = errors.Join(err, os.Remove(filepath.Join(packs, file.Name())))
	}
	if err != nil {
		return 0, err
	}
	if err := a.expire(nil); err != nil {
		return 0, err
	}
	return len(a.settled.Done) + len(a.settled.Undone), os.Remove(packs)
}

// expiredTurnsOfVersion1 returns a ledger with an expired record for each turn that changed something.
func expiredTurnsOfVersion1(journal []byte) (l ledger) {
	for line := range bytes.Lines(journal) {
		var e struct {
			Op      string
			Turn    Turn
			Changes []struct{}
			Turns   []struct{ Turn Turn }
		}
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		for _, r := range e.Turns {
			l.of(r.Turn).Expired = true
		}
		switch {
		case len(e.Changes) > 0 && (e.Op == "wrote" || e.Op == "ran"), e.Op == "missed":
			l.of(e.Turn).Expired = true
		case e.Op == "undo", e.Op == "redo":
			l.move = &move{Turn: e.Turn, Redo: e.Op == "redo"}
		case e.Op == "done", e.Op == "abort", e.Op == "forget":
			l.apply(&entry{Op: op(e.Op)})
		}
	}
	return l
}
