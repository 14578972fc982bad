// Package view gives a child agent a private, lasting view of the workspace, and
// merges what it did there.
//
// A view is an overlay mount where that works, and otherwise a copy. Either way
// it keeps each file's base: the version that the child started from. The life
// of a view is:
//
//	v, conflicts, err := group.Open(ctx, options) // make it, or bring it up to date
//	…                                             // the child works in v.Workspace
//	work, err := v.Close()                        // what differs from the bases
//	merge, err := work.Merge(ctx)                 // three ways; nothing is written yet
//	err = group.Apply(merge)                      // all or nothing
//
// If the merge is refused, the view is opened again, and conflicts are marked in
// it for the child to mend. All of it is in one folder, and survives a crash.
package view

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"cell/internal/safety/jail"
	"cell/internal/sys/proc"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// Options are what a [View] is made from.
type Options struct {
	Folder string       // where it is kept
	Jail   jail.Options // a child's, in the real workspace
}

// View is an open view.
type View struct {
	// Workspace is the view as the child's tools see it.
	Workspace *workspace.Workspace
	// Commands runs the child's jailed commands in it.
	Commands proc.Runner

	folder folder
	header header
	group  *Group
	jail   jail.Options

	mu    sync.Mutex // a sibling's merge notes bases too
	bases *bases

	pinning sync.Mutex // held by a sibling's merge, which needs the mount
	left    bool       // it is closing, and takes no more pins
}

const formatVersion = 1

// header is view.json, which is written once the view is whole.
type header struct {
	Version int  `json:"version"`
	Overlay bool `json:"overlay"`
	// Since is when the view last matched the workspace, in Unix nanoseconds.
	Since int64 `json:"since"`
}

// header returns nil if there is no view in the folder.
func (f folder) header() (*header, error) {
	path := f.path(headerFile)
	data, err := store.ReadFile(path)
	if data == nil {
		return nil, err
	}
	var h header
	if err := json.Unmarshal(data, &h); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return &h, store.CheckVersion(path, h.Version, formatVersion)
}

// open makes the view, or opens the one that is there and brings it up to date.
func open(ctx context.Context, o Options) (*View, []string, error) {
	v := &View{folder: folder{o.Folder, o.Jail.Workspace, o.Jail.Environ}}
	v.jail = o.Jail
	if _, err := v.folder.recover(); err != nil { // what it leaves comes up as a conflict
		return nil, nil, err
	}
	stored, err := v.folder.header()
	if err != nil {
		return nil, nil, err
	}
	var conflicts []string
	if stored == nil {
		err = v.create(ctx, o.Jail)
	} else {
		v.header = *stored
		conflicts, err = v.reopen(ctx, o.Jail)
	}
	if err == nil {
		data, _ := json.Marshal(v.header) // a struct of numbers
		err = store.WriteFile(v.folder.path(headerFile), data)
	}
	if err != nil {
		return nil, nil, errors.Join(err, v.release())
	}
	return v, conflicts, nil
}

func (v *View) create(ctx context.Context, o jail.Options) error {
	if err := store.RemoveAll(v.folder.dir); err != nil { // what a crash left of an earlier try
		return err
	}
	if err := os.MkdirAll(v.folder.path(contentFolder), store.DirMode); err != nil {
		return err
	}
	v.bases = newBases(v.folder)
	v.header = header{Version: formatVersion, Since: time.Now().UnixNano()}
	if v.mount(o) == nil {
		v.header.Overlay = true
		return nil
	}
	if err := v.copyWorkspace(ctx); err != nil {
		return err
	}
	v.header.Since = time.Now().UnixNano()
	return v.useCopy(o)
}

func (v *View) reopen(ctx context.Context, o jail.Options) (conflicts []string, err error) {
	v.bases = newBases(v.folder)
	if err := v.bases.load(); err != nil {
		return nil, err
	}
	now := time.Now().UnixNano()
	if !v.header.Overlay {
		err = v.useCopy(o)
	} else if err = v.mount(o); err != nil {
		err = fmt.Errorf("its work is in an overlay, which cannot be mounted now: %w", err)
	}
	if err != nil {
		return nil, err
	}
	if err := v.reattach(); err != nil {
		return nil, err
	}
	conflicts, err = catcher{v}.catchUp(ctx)
	if v.header.Overlay { // a copy's ignored files stay as old as they were
		v.header.Since = now
	}
	return conflicts, err
}

func (v *View) mount(o jail.Options) error {
	runner, tree, err := jail.Overlay(o, v.folder.path(layerFolder))
	if err == nil {
		v.Commands, v.Workspace = runner, o.Workspace.Private(tree, true)
	}
	return err
}

func (v *View) useCopy(o jail.Options) (err error) {
	o.Own, err = filepath.EvalSymlinks(v.folder.path(copyFolder))
	if err == nil {
		v.Commands, v.Workspace = jail.New(o), o.Workspace.Private(o.Own, false)
	}
	return err
}

// Close ends the view's commands, and returns what the child has done in it. The
// view stays on disk.
func (v *View) Close() (*Work, error) {
	v.group.leave(v)
	work, err := v.work()
	if err != nil && v.header.Overlay { // a mount cannot list a folder that the user has removed under it
		if v.Commands.Close() == nil && v.mount(v.jail) == nil {
			work, err = v.work()
		}
	}
	return work, errors.Join(err, v.release())
}

func (v *View) release() (err error) {
	if v.Commands != nil {
		err = v.Commands.Close()
	}
	if v.bases != nil {
		err = errors.Join(err, v.bases.journal.Close())
	}
	return err
}

// tree returns where a name is in the view.
func (v *View) tree(n name) string { return n.in(v.Workspace.Root) }
