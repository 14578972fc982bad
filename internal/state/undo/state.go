package undo

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"cell/internal/sys/workspace"
)

type kind string

const (
	absent kind = ""
	file   kind = "file"
	folder kind = "folder"
	link   kind = "link"
	opaque kind = "opaque" // there, but not copied: ignored, protected, large, unreadable or special
)

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// state is what is at a path. A link's content is its target.
type state struct {
	Kind kind        `json:"kind,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	blob
}

func (a state) same(b state) bool { return a.Kind == b.Kind && a.Mode == b.Mode && a.Sum == b.Sum }

// name is a path that survives JSON even if it is not UTF-8.
type name string

func (n name) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(n)) && !strings.Contains(string(n), "%") {
		return []byte(n), nil
	}
	return []byte(url.PathEscape(string(n))), nil
}

func (n *name) UnmarshalText(text []byte) error {
	path, err := url.PathUnescape(string(text))
	*n = name(path)
	return err
}

// describe returns the state and content of a path that info is about.
func describe(path string, info fs.FileInfo) (state, []byte) {
	var (
		st   state
		data []byte
		err  error
	)
	switch mode := info.Mode(); {
	case mode.IsDir():
		return state{Kind: folder, Mode: mode & modeBits}, nil
	case mode&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(path)
		st, data = state{Kind: link}, []byte(target)
	case mode.IsRegular() && info.Size() <= maxFile:
		st = state{Kind: file, Mode: mode & modeBits}
		data, err = os.ReadFile(path)
	}
	if err != nil || st.Kind == absent {
		return state{Kind: opaque}, nil
	}
	st.Sum = sum(data)
	return st, data
}

// lstat is [os.Lstat], except that nothing exists by way of a link.
func lstat(path string) (fs.FileInfo, error) {
	if dir, err := workspace.Real(filepath.Dir(path)); err == nil && dir != filepath.Dir(path) {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(path)
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// look returns what is at a path now.
func look(path string) (state, []byte) {
	info, err := lstat(path)
	switch {
	case missing(err):
		return state{}, nil
	case err != nil:
		return state{Kind: opaque}, nil
	}
	return describe(path, info)
}

// change is one path's state before and after.
type change struct {
	Path   name  `json:"path"`
	Before state `json:"before,omitzero"`
	After  state `json:"after,omitzero"`
	// tangled says that someone else changed the path in between.
	tangled bool
}

func (c change) path() string { return string(c.Path) }

func (c change) covered() bool { return c.Before.Kind != opaque && c.After.Kind != opaque }

// net folds changes into one for each path that ended up different, parents first.
func net(changes []change) []change {
	byPath := map[name]change{}
	for _, c := range changes {
		if first, ok := byPath[c.Path]; ok {
			c.tangled = first.tangled || !first.After.same(c.Before)
			c.Before = first.Before
		}
		byPath[c.Path] = c
	}
	var folded []change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if c := byPath[path]; !c.Before.same(c.After) || !c.covered() {
			folded = append(folded, c)
		}
	}
	return folded
}

func reversed(changes []change) []change {
	back := slices.Clone(changes)
	for i := range back {
		back[i].Before, back[i].After = back[i].After, back[i].Before
	}
	return back
}
