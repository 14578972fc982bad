package undo

import (
	"context"

	"cell/internal/state/undo/gitstate"
	"cell/internal/sys/workspace"
)

// archive is a session's use of its shelf: the hold that keeps clean-ups away, and
// the caches that are sound only while the shelf has what they refer to.
type archive struct {
	shelf   *Shelf // nil until open
	repo    *gitstate.Repo
	trees   snapshots // the latest of each root
	release func()    // of the shelf's shared lock, while it is held
}

// open picks the shelf that the journal names, or else the workspace's own.
func (a *archive) open(journal string, ws *workspace.Workspace, environ []string) error {
	if a.shelf != nil {
		return nil
	}
	key, err := ShelfKey(journal)
	if err != nil {
		return err
	}
	a.shelf = shelfFor(ws, key)
	a.repo = gitstate.Open(ws.Root, environ, a.shelf.Blobs)
	return nil
}

// hold keeps clean-ups away until letGo. collected says that one has run since the last hold.
func (a *archive) hold(ctx context.Context) (collected bool, err error) {
	if a.release == nil {
		a.release, collected, err = a.shelf.Blobs.Hold(ctx)
	}
	return collected, err
}

func (a *archive) letGo() {
	if a.release != nil {
		a.release()
		a.release = nil
	}
}

func (a *archive) added() int64 {
	if a.shelf == nil {
		return 0
	}
	return a.shelf.Blobs.Added() + a.shelf.trashed
}

// forgetCaches is for when contents that they refer to may not be on the shelf.
func (a *archive) forgetCaches() {
	a.trees = snapshots{}
	a.repo.Forget()
}

// flush puts new contents on disk, before anything there refers to them.
func (a *archive) flush() error {
	err := a.shelf.Blobs.Flush()
	if err != nil {
		a.forgetCaches()
	}
	return err
}
