// Package storage keeps undo's copies and saved outputs within the limits that the settings give.
//
// [Keeper.Survey] measures the data folder, and [Keeper.Clean] deletes what is too old and then, while there is too
// much, whatever is oldest in any workspace. Both read every session's folder, so an ordinary turn only calls
// [Keeper.Count], which adds to a tally and says when a clean-up is due. Transcripts are never deleted.
package storage

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/sys/store"
)

// Limits bound undo stores and saved outputs.
type Limits struct {
	KeepDays int   `json:"keep_days"` // how long a turn can be undone
	MaxBytes int64 `json:"max_bytes"` // over all undo stores and saved outputs
}

// Keeper looks after one data folder on behalf of an open session.
type Keeper struct {
	Root string
	Limits
	Session string // the id of the session that asks, whose newest turn is never expired
	// NeedsOutput reports whether that session still needs one of its saved outputs.
	NeedsOutput func(path string, written time.Time) bool
}

// Usage is what the data folder holds, in bytes.
type Usage struct {
	Workspaces  []Workspace // the largest first
	Transcripts int64       // with the rest of the sessions' folders; no limit applies
}

// Workspace is what is kept for one workspace.
type Workspace struct {
	Path          string // or the name of its folder, if the path is not known
	Undo, Outputs int64
}

// Limited returns the bytes that count towards [Limits.MaxBytes].
func (u Usage) Limited() (total int64) {
	for _, w := range u.Workspaces {
		total += w.Undo + w.Outputs
	}
	return total
}

// Survey measures the data folder. What cannot be read counts as nothing.
func (k Keeper) Survey() Usage {
	var usage Usage
	byPath := map[string]Workspace{}
	add := func(path string, undoBytes, outputBytes int64) {
		if undoBytes+outputBytes > 0 {
			byPath[path] = Workspace{path, byPath[path].Undo + undoBytes, byPath[path].Outputs + outputBytes}
		}
	}
	sessions := k.sessions()
	directories, _ := sessions.Directories() // without it, keys stand for paths
	for _, id := range sessions.IDs("") {
		undoneMessages := filepath.Join(k.undoFolder(id), "redo")
		undoBytes, outputBytes := store.TreeSize(k.undoFolder(id), undoneMessages), store.TreeSize(k.outputFolder(id))
		key := session.KeyOf(id)
		add(cmp.Or(directories[key], key), undoBytes, outputBytes)
		usage.Transcripts += store.TreeSize(sessions.Folder(id), k.undoFolder(id), k.outputFolder(id))
		usage.Transcripts += store.TreeSize(undoneMessages)
	}
	for _, shelf := range undo.Shelves(k.Root) {
		add(shelf.Workspace(), store.TreeSize(shelf.Dir), 0)
	}
	for _, w := range byPath {
		usage.Workspaces = append(usage.Workspaces, w)
	}
	slices.SortFunc(usage.Workspaces, func(a, b Workspace) int {
		return cmp.Or(cmp.Compare(b.Undo+b.Outputs, a.Undo+a.Outputs), cmp.Compare(a.Path, b.Path))
	})
	return usage
}

func (k Keeper) sessions() session.Store { return session.NewStore(k.Root) }

func (k Keeper) undoFolder(id string) string { return filepath.Join(k.sessions().Folder(id), "undo") }

func (k Keeper) outputFolder(id string) string {
	return filepath.Join(k.sessions().Folder(id), "output")
}
