package view

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"cell/internal/sys/store"
)

// catcher brings a view that is being opened again up to date.
type catcher struct{ *View }

// catchUp merges into the view what has changed in the workspace since each file's
// base, which then moves on. It returns a line for each conflict.
func (v catcher) catchUp(ctx context.Context) (conflicts []string, err error) {
	if err := v.scan(v.noteBase, func(name) {}); err != nil {
		return nil, err
	}
	if !v.header.Overlay {
		if err := v.noteArrivals(); err != nil {
			return nil, err
		}
	}
	var gone, there []name // what is gone comes first, since a file or folder may take its place
	for _, n := range slices.Sorted(maps.Keys(v.bases.of)) {
		path := v.folder.real(n)
		if exists(path) && !isFolder(path) {
			there = append(there, n)
		} else {
			gone = append(gone, n)
		}
	}
	for _, n := range slices.Concat(gone, there) {
		conflict, err := v.catchUpWith(ctx, v.bases.of[n])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.folder.show(n), err)
		}
		if conflict != "" {
			conflicts = append(conflicts, v.folder.show(n)+": "+conflict)
		}
	}
	slices.Sort(conflicts)
	return conflicts, nil
}

// noteArrivals gives a base to each file that the workspace has gained since it was copied.
func (v catcher) noteArrivals() error {
	note := func(n name) error {
		if _, noted := v.bases.of[n]; noted || exists(v.tree(n)) && !isFolder(v.tree(n)) {
			return nil
		}
		return v.bases.set(base{Name: n})
	}
	origin := v.folder.origin
	return scanner{origin, listIn(origin.Root), note, func(name) {}}.run()
}

func (v catcher) catchUpWith(ctx context.Context, b base) (conflict string, err error) {
	theirs, err := v.folder.look(v.folder.real(b.Name))
	theirs = theirs.file()
	if err != nil || theirs == b.version && !b.Unknown || theirs.Large {
		return "", err
	}
	mine, err := v.folder.look(v.tree(b.Name))
	if err != nil {
		return "", err
	}
	merged, err := v.folder.mergeFile(ctx, edit{b, mine.file()}, theirs)
	if err != nil {
		return "", err
	}
	if merged.aside {
		err = v.replace(b.Name+asideSuffix, mine.file())
	}
	if err == nil && merged.version != mine.file() {
		err = v.replace(b.Name, merged.version)
	}
	if errors.Is(err, errInTheWay) {
		return "the workspace now has this file, and " + err.Error(), nil
	} else if err != nil {
		return "", err
	}
	return merged.conflict, v.bases.set(base{Name: b.Name, version: theirs, Marked: b.Marked || merged.conflict != ""})
}

var errInTheWay = errors.New("a file or folder of yours is in its way")

// replace changes a file of the view in one step.
func (v catcher) replace(n name, with version) error {
	path := v.tree(n)
	if with.absent() {
		return v.remove(n)
	}
	for dir := n.parent(); dir != "."; dir = dir.parent() {
		if exists(v.tree(dir)) && !isFolder(v.tree(dir)) {
			return errInTheWay
		}
	}
	if isFolder(path) && os.Remove(path) != nil {
		return errInTheWay
	}
	twin := v.tree(n.parent().child(twinName))
	_ = os.Remove(twin)
	if err := v.folder.put(twin, with); err != nil {
		return err
	}
	return store.Rename(twin, path)
}

// remove deletes a file of the view, and the folders above it that went with it in the workspace.
func (v catcher) remove(n name) error {
	if !exists(v.tree(n)) || isFolder(v.tree(n)) {
		return nil
	}
	if err := os.Remove(v.tree(n)); err != nil {
		return err
	}
	for dir := n.parent(); dir != "." && !isFolder(v.folder.real(dir)); dir = dir.parent() {
		_ = os.Remove(v.tree(dir)) // it stays if it holds more
	}
	return nil
}
