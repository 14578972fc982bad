package undo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"cell/internal/state/undo/blob"
	"cell/internal/sys/store"
)

// Weight describes one thing on a shelf to whoever decides what a clean-up drops.
type Weight struct {
	Used time.Time
	// Bytes is what dropping it frees, if all that is older goes too. It is set by [Shelf.Weigh] alone.
	Bytes int64

	Spared   bool // it is the last turn, done or undone, of the session that cleans up
	Cache    bool // it is a root's latest snapshot, whose loss costs only time
	TakenOut bool // it is what an undo took out of the workspace
	Fixed    bool // it stays whatever is decided
}

// Cleaning is one clean-up of a shelf.
type Cleaning struct {
	// Journals lists every journal that may use the shelf. It is asked once no session can add to them.
	Journals func() ([]string, error)
	Own      string // the journal of the session that cleans up
	Drop     func(Weight) bool
	// Thorough removes the contents that nothing refers to, even if Drop wants nothing.
	Thorough bool
}

// Shelves returns the shelves of a data root.
func Shelves(dataRoot string) (shelves []*Shelf) {
	folders, _ := os.ReadDir(filepath.Join(dataRoot, "undo")) // a missing folder is an empty one
	for _, folder := range folders {
		if folder.IsDir() {
			shelves = append(shelves, OpenShelf(dataRoot, folder.Name()))
		}
	}
	return shelves
}

// Workspace returns the path of the shelf's workspace, or failing that, its key.
func (sh *Shelf) Workspace() string {
	path, _ := os.ReadFile(filepath.Join(sh.Dir, "workspace"))
	return cmp.Or(string(path), sh.Key)
}

// HoldShelf keeps every clean-up away from the session's shelf, if it has one, until release is called.
func (s *Store) HoldShelf(ctx context.Context) (release func(), err error) {
	key, _ := ShelfKey(s.log.journal.path) // a journal that cannot be read keeps clean-ups away by itself
	if key == "" {
		return func() {}, nil
	}
	release, _, err = OpenShelf(s.Workspace.DataRoot, key).Blobs.Hold(ctx)
	return release, err
}

func (c Cleaning) holdings(sh *Shelf) ([]*holding, error) {
	journals, err := c.Journals()
	if err != nil {
		return nil, err
	}
	return sh.holdings(journals, c.Own)
}

func (c Cleaning) drops(h *holding) bool { return !h.Fixed && c.Drop(h.Weight) }

// Weigh returns what is on the shelf. Contents that several things share count towards the one that goes last.
// Those that nothing refers to come as a Weight that was never used.
func (sh *Shelf) Weigh(ctx context.Context, c Cleaning) ([]Weight, error) {
	release, _, err := sh.Blobs.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	all, err := c.holdings(sh)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b *holding) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), b.Used.Compare(a.Used))
	})
	unused := Weight{Bytes: store.TreeSize(filepath.Join(sh.Dir, "blobs"))}
	counted, countedTrash := map[blob.Sum]bool{}, map[string]bool{}
	var weights []Weight
	for _, h := range all {
		_, err := sh.mark(h, func(sum blob.Sum) {
			if !counted[sum] {
				counted[sum] = true
				h.Bytes += sh.Blobs.Cost(sum)
			}
		})
		if err != nil {
			return nil, err
		}
		unused.Bytes -= h.Bytes
		for _, folder := range h.trash {
			if !countedTrash[folder] {
				countedTrash[folder] = true
				h.Bytes += store.TreeSize(sh.trash(folder, "."))
			}
		}
		weights = append(weights, h.Weight)
	}
	return append(weights, unused), nil
}

// rank is higher for what a clean-up is slower to drop.
func (w Weight) rank() int {
	switch {
	case w.Fixed, w.Spared:
		return 3
	case w.Cache:
		return 2
	case w.TakenOut:
		return 1
	}
	return 0
}

// Clean drops what c wants dropped, and returns how many turns have expired. It fails with [store.ErrBusy] while
// a turn is using the shelf.
//
// Whatever refers to contents goes before they do, so a clean-up that is killed leaves only more to clean.
func (sh *Shelf) Clean(c Cleaning) (expired int, err error) {
	if !c.Thorough {
		all, err := c.holdings(sh)
		if err != nil || !slices.ContainsFunc(all, c.drops) {
			return 0, err
		}
	}
	var unexpired error
	_, err = sh.Blobs.Collect(func(keep func(blob.Sum)) error {
		all, err := c.holdings(sh)
		if err != nil {
			return err
		}
		dropped := map[*holding]bool{}
		for _, h := range all {
			dropped[h] = c.drops(h)
		}
		sh.dropTrash(all, func(h *holding) bool { return dropped[h] && h.account == nil }) // makes room for journals
		expired, unexpired = expireTurns(all, dropped)
		sh.dropTrash(all, func(h *holding) bool { return dropped[h] })
		return sh.markKept(all, dropped, keep)
	})
	return expired, errors.Join(err, unexpired)
}

// dropTrash deletes the trash folders that only dropped holdings have.
func (sh *Shelf) dropTrash(all []*holding, dropped func(*holding) bool) {
	needed := map[string]bool{}
	for _, h := range all {
		for _, folder := range h.trash {
			needed[folder] = needed[folder] || !dropped(h)
		}
	}
	for folder, stays := range needed {
		if !stays && !trashTime(folder).IsZero() && filepath.Base(folder) == folder {
			discard(sh.trash(folder, "."))
		}
	}
}

// markKept marks the contents of what stays, and removes the heads that do not.
func (sh *Shelf) markKept(all []*holding, dropped map[*holding]bool, keep func(blob.Sum)) (err error) {
	for _, h := range all {
		whole := false
		if !dropped[h] {
			whole, err = sh.mark(h, keep)
		}
		// A head that stayed without all its contents would tell the next snapshot that they need no copy.
		if err == nil && h.head != "" && !whole {
			err = os.Remove(h.head)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expireTurns rewrites the journals that have dropped turns. Where it cannot, they are no longer dropped.
func expireTurns(all []*holding, dropped map[*holding]bool) (expired int, err error) {
	byAccount := map[*account][]*holding{}
	for _, h := range all {
		if dropped[h] && h.account != nil {
			byAccount[h.account] = append(byAccount[h.account], h)
		}
	}
	for a, turns := range byAccount {
		failure := a.expire(turns)
		if failure == nil {
			expired += len(turns)
			continue
		}
		err = errors.Join(err, failure)
		for _, h := range turns {
			dropped[h] = false
		}
	}
	return expired, err
}

// expire replaces turns by records that only say so, and writes the journal anew.
func (a *account) expire(turns []*holding) error {
	for _, h := range turns {
		r := h.record
		if r == nil {
			r = a.settled.of(a.unfinishedTurn())
			a.unfinished = nil
		}
		*r = record{Turn: r.Turn, Expired: true}
	}
	start := &entry{Op: opStart, Version: version, Ledger: &a.settled}
	var lines bytes.Buffer
	for _, e := range append([]*entry{start}, a.unfinished...) {
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	return store.WriteFile(a.path, lines.Bytes())
}
