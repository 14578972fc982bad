package storage

import (
	"path/filepath"

	"cell/internal/state/undo"
)

// journals finds the journals of a shelf. A journal never changes its shelf, so each is read once.
type journals struct {
	Keeper
	shelves map[string]string // by session
}

func (k Keeper) journalOf(id string) string { return filepath.Join(k.undoFolder(id), undo.JournalFile) }

// of lists the journals that name a shelf, and those that should name one and do not. It fails if a journal that
// may be among them cannot be read, as nothing could then be known to be unused.
func (j journals) of(shelf *undo.Shelf) (paths []string, err error) {
	ids, err := j.sessions().AllIDs()
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		key := j.shelves[id]
		if key == "" {
			key, err = undo.ShelfKey(j.journalOf(id))
			if err != nil && (key == "" || key == shelf.Key) {
				return nil, err
			}
			if err == nil {
				j.shelves[id] = key
			}
		}
		if key == shelf.Key || key == "" && !undo.IsVersion1(j.undoFolder(id)) {
			paths = append(paths, j.journalOf(id))
		}
	}
	return paths, nil
}
