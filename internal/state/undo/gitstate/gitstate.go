// Package gitstate records what a command did to a git repository, and takes it back: HEAD, branches, tags, the
// index, the stash, and a merge or rebase that is under way. It never writes a file of the work tree.
//
//	before, err := repo.Snapshot(ctx)
//	// The command runs.
//	change, err := repo.Since(ctx, before, time.Time{})
//	done, left, err := repo.Apply(ctx, change.Reversed(), false)
//
// The model can write to .git, and this code runs outside the jail. So refs and the index are read and written here,
// following git's own formats and lock files, and git is run only on objects, without the repository's config.
package gitstate

import (
	"sync/atomic"

	"cell/internal/state/undo/blob"
)

// Blobs keeps content under its hash.
type Blobs interface {
	Put([]byte) (blob.Sum, error)
	Get(blob.Sum) ([]byte, error)
}

// maxBlob is the most that Blobs takes at once.
const maxBlob = 64 << 20

// Repo is the repository of one work tree. It is safe for concurrent use.
type Repo struct {
	root    string
	environ []string
	blobs   Blobs
	cache   atomic.Pointer[cache]
}

// Open does no I/O. root is the top of a work tree, which need not be a repository yet.
func Open(root string, environ []string, blobs Blobs) *Repo {
	r := &Repo{root: root, environ: environ, blobs: blobs}
	r.Forget()
	return r
}

// Forget makes the next snapshot store its blobs again. Call it when blobs may have been collected.
func (r *Repo) Forget() { r.cache.Store(&cache{}) }
