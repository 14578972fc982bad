package undo

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

// command is one that is running, and the files that its text names.
type command struct {
	line string
	script.Files
}

// watcher records what commands change. It keeps one watch open for as long as any of them runs.
type watcher struct {
	ws      *workspace.Workspace
	log     *logbook
	archive *archive
	scanner scanner
	warn    func(text string)

	commands []*command // those that are running
	stopBeat func()
}

// add is for a command that is about to run.
func (wr *watcher) add(ctx context.Context, t Turn, c *command) {
	wr.commands = append(wr.commands, c)
	wr.rewatch(ctx, t)
}

// remove is for a command that has ended, whether or not it was added.
func (wr *watcher) remove(ctx context.Context, t Turn, c *command) {
	if at := slices.Index(wr.commands, c); at >= 0 {
		wr.commands = slices.Delete(wr.commands, at, at+1)
		wr.rewatch(ctx, t)
	}
}

// advance makes what running commands change from now on count towards t, if that is a later turn.
func (wr *watcher) advance(ctx context.Context, t Turn) {
	if w := wr.log.watch; w != nil && w.Turn.Began < t.Began {
		wr.rewatch(ctx, t)
	}
}

// rewatch records what has changed so far, and watches on if a command is running.
func (wr *watcher) rewatch(ctx context.Context, t Turn) {
	if wr.log.watch != nil {
		if wr.log.watch.Turn.Began > t.Began {
			t = wr.log.watch.Turn
		}
		wr.end(context.WithoutCancel(ctx), 0)
		wr.stopBeat()
		wr.log.clearBusy()
	}
	if len(wr.commands) == 0 {
		return
	}
	if len(wr.commands) > 1 {
		ctx = context.WithoutCancel(ctx) // the others run on, whatever happens to this one
	}
	err := wr.begin(ctx, t)
	if err == nil {
		wr.stopBeat = wr.log.dir.beat()
		return
	}
	_ = wr.archive.flush() // what was copied so far need not be copied again
	if ctx.Err() == nil {
		wr.warn("/undo covers write and edit here, but not commands: " + err.Error())
		wr.log.note(entry{Op: opWatched, Turn: t, Missed: err.Error()})
	}
	wr.log.clearBusy()
}

func (wr *watcher) begin(ctx context.Context, t Turn) error {
	w, err := wr.scanner.start(ctx, t, wr.extraPaths())
	if err != nil {
		return err
	}
	w.Git, err = wr.archive.repo.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, c := range wr.commands {
		if err := wr.archive.repo.Shield(w.Git, c.line); err != nil {
			wr.warn("/undo may not bring back what git prunes: " + err.Error())
		}
	}
	wr.keepDoomed(ctx, w)
	w.Began = wr.log.dir.markBusy()
	return wr.log.announce(entry{Op: opWatch, Watch: w})
}

// extraPaths returns the paths to watch one by one, and whether each is worth a
// copy. Outside the workspace only what is moved counts, and nothing is copied.
func (wr *watcher) extraPaths() map[name]bool {
	extras := map[name]bool{}
	add := func(paths []string, copied, anywhere bool) {
		for _, path := range paths {
			n, inside := nameOf(wr.ws, path), wr.ws.Contains(path)
			if n != "." && (inside || anywhere) && wr.ws.ProtectedFromWrites(path) == "" {
				extras[n] = extras[n] || copied && inside
			}
		}
	}
	for n := range wr.log.Written {
		extras[n] = true
	}
	for _, c := range wr.commands {
		add(c.Written, true, false)
		add(c.Deleted, false, false)
		add(c.Moved, true, true)
	}
	return extras
}

// end records how things differ from when the watch began. After a crash,
// lastAlive says until when its commands were running.
func (wr *watcher) end(ctx context.Context, lastAlive int64) {
	w := wr.log.watch
	e := entry{Op: opWatched, Turn: w.Turn}
	changes, err := wr.scanner.differences(ctx, w, true)
	if err != nil {
		// With no room for new contents, the old ones can still be put back.
		changes, err = wr.scanner.differences(ctx, w, false)
	}
	if err != nil {
		e.Missed = err.Error()
	} else {
		e.Changes = attribute(wr.ws, wr.archive.shelf, w, changes, lastAlive)
		e.Unwatched = w.unwatched(wr.ws, find(wr.log.Done, w.Turn).Unwatched)
	}
	if slices.ContainsFunc(e.Changes, func(c change) bool { return c.Before.Kept }) {
		e.Trash = w.Trash
	} else if w.Trash != "" && err == nil {
		discard(wr.archive.shelf.trash(w.Trash, "."))
	}

	var until time.Time
	if lastAlive != 0 {
		until = time.Unix(0, lastAlive)
	}
	git, err := wr.archive.repo.Since(ctx, w.Git, until)
	if err := errors.Join(err, wr.archive.flush()); err != nil {
		git, e.Missed = nil, "git: "+err.Error()
	}
	e.Git = git
	if e.Missed != "" {
		wr.warn("/undo may miss a change: " + e.Missed)
	}
	wr.log.note(e)
}

// recover ends the watch that a crash left open, if any.
func (wr *watcher) recover(ctx context.Context) {
	if wr.log.watch == nil {
		return
	}
	lastAlive := wr.log.watch.Began
	if info, err := os.Stat(wr.log.dir.path(busyFile)); err == nil {
		lastAlive = info.ModTime().UnixNano()
	}
	wr.end(ctx, max(lastAlive, 1))
}
