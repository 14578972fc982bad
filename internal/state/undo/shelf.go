package undo

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// Shelf is what the sessions of one workspace share, in DATA/undo/KEY:
//
//	blobs/      contents and snapshots
//	heads/      the sum of each root's latest snapshot, which is the stat cache
//	trash/NAME  what an undo took out, or what was kept from a deletion
//	workspace   the root's path, for people
//
// A session stays with the shelf that it first used, even if its folder is renamed.
type Shelf struct {
	Key, Dir string
	Blobs    *blob.Store

	trashed int64 // bytes, roughly
}

// OpenShelf touches nothing on disk.
func OpenShelf(dataRoot, key string) *Shelf {
	dir := filepath.Join(dataRoot, "undo", key)
	return &Shelf{Key: key, Dir: dir, Blobs: blob.Open(filepath.Join(dir, "blobs"))}
}

// shelfFor opens the shelf with that key, or given none, the workspace's own.
func shelfFor(ws *workspace.Workspace, key string) *Shelf {
	if key == "" {
		key = keyOf(ws.Root)
	}
	return OpenShelf(ws.DataRoot, key)
}

func keyOf(path string) string { return blob.Of([]byte(workspace.Fold(path))).String()[:16] }

func (sh *Shelf) headPath(root string) string { return filepath.Join(sh.Dir, "heads", keyOf(root)) }

// head returns the latest snapshot that any session took of root, or nil.
func (sh *Shelf) head(root string) *snapshot.Tree {
	var sum blob.Sum
	text, _ := os.ReadFile(sh.headPath(root))
	if sum.UnmarshalText(text) != nil {
		return nil
	}
	return snapshot.Open(sh.Blobs, sum)
}

// setHead takes no care: a head that is torn, stale or missing only costs time.
func (sh *Shelf) setHead(root string, tree *snapshot.Tree, ws *workspace.Workspace) {
	path := sh.headPath(root)
	if os.Mkdir(filepath.Dir(path), store.DirMode) == nil {
		_ = os.WriteFile(filepath.Join(sh.Dir, "workspace"), []byte(ws.Root), store.FileMode)
	}
	// Emptying the file first would make ext4 flush it as it closes.
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, store.FileMode); err == nil {
		_, _ = f.WriteString(tree.Sum.String())
		f.Close()
	}
}

func newTrashName() string {
	return fmt.Sprintf("%s-%s", time.Now().UTC().Format(store.Stamp), rand.Text()[:6])
}

// trash returns the place for a path in one of the trash folders.
func (sh *Shelf) trash(folder string, n name) string {
	path := filepath.FromSlash(string(n))
	if filepath.IsAbs(path) {
		path = filepath.Join("~outside", path[len(filepath.VolumeName(path)):])
	}
	return filepath.Join(sh.Dir, "trash", filepath.FromSlash(folder), path)
}
