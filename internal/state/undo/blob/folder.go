package blob

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"cell/internal/sys/store"
)

// folder is the files of a store, which many processes share. It starts drafts, and merges and sweeps packs.
// It remembers nothing, so it needs none of a [Store]'s locking.
type folder struct {
	dir    string
	codec  codec
	create func(path string) (draftFile, error)
}

// fileSizes returns the size of each of the store's files whose name ends in suffix, by path.
func (f *folder) fileSizes(suffix string) (map[string]int64, error) {
	files, err := os.ReadDir(f.dir)
	sizes := map[string]int64{}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), suffix) {
			continue
		}
		if info, err := file.Info(); err == nil { // else it has just been merged
			sizes[filepath.Join(f.dir, file.Name())] = info.Size()
		}
	}
	return sizes, err
}

// size returns the bytes in those of the store's files that can be listed.
func (f *folder) size() (total int64) {
	sizes, _ := f.fileSizes("")
	for _, size := range sizes {
		total += size
	}
	return total
}

// countCollections adds more to the number of collections, and returns the new number.
func (f *folder) countCollections(more int64) (int64, error) {
	file, err := os.OpenFile(filepath.Join(f.dir, collectionsName), os.O_RDWR|os.O_CREATE, store.FileMode)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if more == 0 {
		return info.Size(), nil
	}
	return info.Size() + more, file.Truncate(info.Size() + more)
}

func (f *folder) newDraft() (*draft, error) {
	path := filepath.Join(f.dir, strings.ToLower(rand.Text())+draftSuffix)
	file, err := f.create(path)
	if err != nil {
		return nil, err
	}
	return &draft{path: path, file: file, entries: map[Sum]entry{}}, nil
}
