package undo

import (
	"fmt"
	"os"
	"slices"
)

// logbook keeps the journal on disk and the ledger in memory in step.
type logbook struct {
	ledger
	journal journal
	dir     sessionDir
	archive *archive // has the contents that entries refer to
	warn    func(text string)
}

// read replaces the ledger by what the journal adds up to.
func (l *logbook) read() (err error) {
	l.ledger, err = l.journal.read()
	if err != nil {
		return err
	}
	l.Shelf = l.archive.shelf.Key
	if l.watch != nil {
		l.watch.openTrees(l.archive.shelf.Blobs)
	}
	return nil
}

// announce journals a step that is about to be taken. After an error it must not be.
func (l *logbook) announce(e entry) error {
	if err := l.archive.flush(); err != nil {
		return err
	}
	if err := l.journal.append(l.archive.shelf.Key, &e); err != nil {
		return err
	}
	l.apply(&e)
	return nil
}

// note journals what has happened. If the disk is full it still holds for this
// process, and is saved as soon as it can be.
func (l *logbook) note(e entry) {
	if err := l.journal.append(l.archive.shelf.Key, &e); err != nil {
		l.journal.keep(l.archive.shelf.Key, &e)
		if e.Missed != "" {
			l.dir.markMissed(e.Turn)
		}
		l.warn("/undo may miss a change after cell exits: " + err.Error())
	}
	l.apply(&e)
}

// clearBusy removes the busy mark, unless a later process would have something to finish.
func (l *logbook) clearBusy() {
	if l.write == nil && l.watch == nil && l.move == nil && len(l.journal.unsaved) == 0 {
		os.Remove(l.dir.path(busyFile))
	}
}

// recoverMissed moves the marks of missed commands into the journal.
func (l *logbook) recoverMissed() {
	entries, _ := os.ReadDir(string(l.dir))
	for _, mark := range entries {
		var t Turn
		if _, err := fmt.Sscanf(mark.Name(), missedFormat, &t.Began, &t.Number); err != nil {
			continue
		}
		// The process that made the mark may have found room later.
		if !slices.ContainsFunc(slices.Concat(l.Done, l.Undone), func(r *record) bool {
			return r.Turn.Began == t.Began && r.Missed != ""
		}) {
			l.note(entry{Op: opWatched, Turn: t, Missed: "the disk was full"})
		}
		if len(l.journal.unsaved) == 0 {
			os.Remove(l.dir.path(mark.Name()))
		}
	}
}
