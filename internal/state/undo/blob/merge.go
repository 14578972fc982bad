package blob

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/sys/store"
)

// Packs are merged with others of about their size, so a byte is copied at most once for each class of size.
const (
	mergeLockName = "merge.lock"
	mergeCount    = 8        // this many packs of a class are merged, and each class is this many times the last
	smallestClass = 32 << 10 // the size that the packs of the first class are under
	sizeClasses   = 4        // which leaves packs of 16 MiB and more alone
)

// mergeSmallPacks keeps the number of packs, and so the cost of a lookup, from growing with the number of flushes.
func (f *folder) mergeSmallPacks() error {
	paths, err := f.crowdedClass()
	if len(paths) == 0 {
		return err
	}
	lock, err := store.TryAcquire(filepath.Join(f.dir, mergeLockName))
	if err != nil {
		return err
	}
	defer lock.Release()
	for range sizeClasses {
		paths, err := f.crowdedClass()
		if len(paths) == 0 {
			return err
		}
		if err := f.rewrite(paths, func(Sum) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

// crowdedClass returns the packs of the smallest class that has enough of them to merge, if there is one.
func (f *folder) crowdedClass() ([]string, error) {
	sizes, err := f.fileSizes(packSuffix)
	var classes [sizeClasses][]string
	for path, size := range sizes {
		limit := int64(smallestClass)
		for class := range classes {
			if size < limit {
				classes[class] = append(classes[class], path)
				break
			}
			limit *= mergeCount
		}
	}
	for _, paths := range classes {
		if len(paths) >= mergeCount {
			return paths, nil
		}
	}
	return nil, err
}

// rewrite replaces packs by one that holds their wanted blobs. It removes them only once that one is durable.
// A pack whose index is damaged is left as it is.
func (f *folder) rewrite(paths []string, wanted func(Sum) bool) error {
	d, err := f.newDraft()
	if err != nil {
		return err
	}
	var copied []string
	for _, path := range paths {
		err := f.copyPack(d, path, wanted)
		if errors.Is(err, ErrDamaged) {
			continue
		}
		if err != nil {
			d.discard()
			return err
		}
		copied = append(copied, path)
	}
	if _, err := d.finish(); err != nil {
		return err
	}
	return removeAll(copied)
}

func (f *folder) copyPack(d *draft, path string, wanted func(Sum) bool) error {
	p, err := openPack(path)
	if err != nil {
		return err
	}
	defer p.close()
	entries, err := p.entries()
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.offset, b.offset) })
	for _, e := range entries {
		if !wanted(e.sum) || f.hasSound(d, e.sum) {
			continue
		}
		frame, err := p.frame(e)
		if err != nil {
			return err
		}
		if err := d.add(e.sum, frame); err != nil {
			return err
		}
	}
	return nil
}

// hasSound reports whether d has an undamaged copy of a blob, so that another can be dropped.
func (f *folder) hasSound(d *draft, sum Sum) bool {
	if !d.has(sum) {
		return false
	}
	frame, err := d.frame(sum)
	if err != nil {
		return false
	}
	_, err = f.codec.expand(frame, sum)
	return err == nil
}

func removeAll(paths []string) error {
	var failures []error
	for _, path := range paths {
		failures = append(failures, os.Remove(path))
	}
	return errors.Join(failures...)
}
