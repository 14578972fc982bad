package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"cell/internal/state/undo"
)

// sessionData is one saved output, or an undo store of version 1.
type sessionData struct {
	session, path string
	undo.Weight
}

// spareOutputs lists the saved outputs that no open session needs.
func (k Keeper) spareOutputs() (outputs []sessionData) {
	for _, id := range k.sessions().IDs("") {
		entries, _ := os.ReadDir(k.outputFolder(id)) // most sessions have none
		if len(entries) == 0 || k.openElsewhere(id) {
			continue
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			path := filepath.Join(k.outputFolder(id), entry.Name())
			if id != k.Session || !k.NeedsOutput(path, info.ModTime()) {
				outputs = append(outputs, sessionData{id, path, undo.Weight{Used: info.ModTime(), Bytes: info.Size()}})
			}
		}
	}
	return outputs
}

func (k Keeper) openElsewhere(id string) bool { return id != k.Session && k.sessions().Running(id) }

// removeOutputs deletes those that were last written before a time, and returns how many that is.
func (k Keeper) removeOutputs(outputs []sessionData, before time.Time) (removed int, err error) {
	for _, o := range outputs {
		// Its session may have been resumed since it was listed.
		if !o.Used.Before(before) || k.openElsewhere(o.session) {
			continue
		}
		failure := os.Remove(o.path)
		if failure == nil {
			removed++
		} else if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return removed, err
}

// oldStores lists the undo stores of version 1, which are whole in their sessions' folders.
func (k Keeper) oldStores() (stores []sessionData) {
	for _, id := range k.sessions().IDs("") {
		weight, found := undo.WeighVersion1(k.undoFolder(id))
		if found && !k.openElsewhere(id) {
			weight.Spared = weight.Spared || id == k.Session
			stores = append(stores, sessionData{id, k.undoFolder(id), weight})
		}
	}
	return stores
}
