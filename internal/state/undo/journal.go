package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"cell/internal/sys/store"
)

const version = 1

type op string

const (
	opStart   op = "start"   // the first line: the version, and the turns kept from an earlier journal
	opWrite   op = "write"   // a write is about to make these changes
	opWrote   op = "wrote"   // it made these
	opCommand op = "command" // a command is about to run on what has been seen
	opRan     op = "ran"     // it made these changes
	opMissed  op = "missed"  // a call ran that could not be watched
	opUndo    op = "undo"    // an undo has begun
	opRedo    op = "redo"    // a redo has begun
	opDone    op = "done"    // it has finished
	opAbort   op = "abort"   // it was rolled back
	opForget  op = "forget"  // nothing can be redone
)

// entry is one line of the journal.
type entry struct {
	Op      op        `json:"op"`
	Version int       `json:"version,omitempty"`
	Turn    Turn      `json:"turn,omitzero"`
	Changes []change  `json:"changes,omitempty"`
	Roots   []name    `json:"roots,omitempty"`
	Seen    []sight   `json:"seen,omitempty"` // how the snapshot differs from the one before
	Turns   []*record `json:"turns,omitempty"`
}

// needsSync is false where a loss of power would lose no content, since parallel
// writes queue for the journal: recovery works out what a write did, and a
// creation overwrites nothing.
func (e *entry) needsSync() bool {
	overwrites := slices.ContainsFunc(e.Changes, func(c change) bool { return c.Before.Kind != absent })
	return e.Op != opWrote && (e.Op != opWrite || overwrites)
}

// record is what one turn changed, in order.
type record struct {
	Turn    Turn     `json:"turn"`
	Changes []change `json:"changes,omitempty"`
	Missed  bool     `json:"missed,omitempty"`
}

// ledger is what the journal adds up to.
type ledger struct {
	done, undone []*record // stacks
	seen         map[string]sight
	written      map[string]bool // watched even if git ignores them

	write, command, move *entry // begun and not ended
	commandFrom          int    // how many changes its turn had when the command began
}

// of returns the turn's record, which it starts if need be.
func (l *ledger) of(t Turn) *record {
	if len(l.done) == 0 || top(l.done).Turn != t {
		l.done = append(l.done, &record{Turn: t})
	}
	return top(l.done)
}

func top(stack []*record) *record { return stack[len(stack)-1] }

func (l *ledger) apply(e *entry) {
	for _, s := range e.Seen {
		if l.seen[string(s.Path)] = s; s.Kind == absent && !l.written[string(s.Path)] {
			delete(l.seen, string(s.Path))
		}
	}
	switch e.Op {
	case opStart:
		l.done = e.Turns
	case opWrite:
		l.write = e
	case opWrote:
		r := l.of(e.Turn)
		r.Changes, l.write = append(r.Changes, e.Changes...), nil
		for _, c := range e.Changes {
			if c.After.Kind != folder {
				l.written[c.path()] = true
			}
		}
	case opCommand:
		l.command, l.commandFrom = e, len(l.of(e.Turn).Changes)
	case opRan:
		// The snapshots saw the writes that landed meanwhile too, and replace them.
		r, whole := l.of(e.Turn), map[name]bool{}
		for _, c := range e.Changes {
			whole[c.Path] = true
		}
		from := min(l.commandFrom, len(r.Changes))
		rest := slices.DeleteFunc(r.Changes[from:], func(c change) bool { return whole[c.Path] })
		r.Changes, l.command = append(r.Changes[:from+len(rest)], e.Changes...), nil
	case opMissed:
		l.of(e.Turn).Missed = true
	case opUndo, opRedo:
		l.move = e
	case opDone:
		l.moved()
	case opAbort:
		l.move = nil
	case opForget:
		l.undone = nil
	}
	if len(l.done) > 0 && (e.Op == opRan || e.Op == opWrote) && l.command == nil {
		if r := top(l.done); len(r.Changes) == 0 && !r.Missed {
			l.done = l.done[:len(l.done)-1]
		}
	}
}

func (l *ledger) moved() {
	switch {
	case l.move == nil:
	case l.move.Op == opUndo:
		l.undone = append(l.undone, l.of(l.move.Turn))
		l.done = l.done[:len(l.done)-1]
	case len(l.undone) > 0:
		if r := top(l.undone); len(r.Changes) > 0 || r.Missed {
			l.done = append(l.done, r)
		}
		l.undone = l.undone[:len(l.undone)-1]
	}
	l.move = nil
}

// replay reads the journal. A torn line stands for a step that was never taken.
func (s *Store) replay() error {
	data, err := store.ReadFile(s.path("journal.jsonl"))
	if err != nil {
		return err
	}
	s.ledger = ledger{seen: map[string]sight{}, written: map[string]bool{}}
	for line := range bytes.Lines(data) {
		e := new(entry)
		if json.Unmarshal(line, e) != nil {
			continue
		}
		if err := store.CheckVersion(s.path("journal.jsonl"), e.Version, version); err != nil {
			return err
		}
		s.apply(e)
	}
	s.journalSize = int64(len(data))
	return nil
}

// log puts the contents that e refers to on disk, then e, and then applies it.
func (s *Store) log(e entry) error {
	if err := s.packs.flush(); err != nil {
		return err
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if s.journalSize == 0 {
		line = append(fmt.Appendf(nil, "{\"op\":%q,\"version\":%d}\n", opStart, version), line...)
	}
	journal := store.NewAppender(s.path("journal.jsonl"))
	write := journal.Append
	if e.needsSync() {
		write = journal.AppendAndSync
	}
	if err := errors.Join(write(append(line, '\n')), journal.Close()); err != nil {
		return err
	}
	s.journalSize += int64(len(line)) + 1
	s.apply(&e)
	return nil
}
