package jail

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"cell/internal/sys/proc"
)

// The bounds on listing what a command changed.
const (
	listTime    = 500 * time.Millisecond
	maxNamed    = 8       // paths of each kind
	maxCompared = 1 << 20 // bytes; larger files are compared by size and time
)

// commandView is what the helper holds of one command's view, to look at once the command has written to it.
type commandView struct {
	configs  drafts
	layers   []throwAway
	readOnly []string // folders that should have had a layer
}

// throwAway is the overlay on one folder.
type throwAway struct {
	dir   string
	upper *os.Root // holds what was written, and a mark for what was removed
}

func (v *commandView) close() {
	v.configs.close()
	for _, layer := range v.layers {
		_ = layer.upper.Close()
	}
}

// discarded lists the changes that will go with the view.
func (v *commandView) discarded(p policy) proc.Discarded {
	found := changes{deadline: time.Now().Add(listTime)}
	for _, layer := range v.layers {
		found.addLayer(layer)
	}
	for _, d := range v.configs {
		if p.discards(d.path) && d.edited() {
			found.changed = append(found.changed, d.path)
		}
	}
	return proc.Discarded{
		Made: firstOf(found.made), Changed: firstOf(found.changed), Deleted: firstOf(found.deleted),
		Incomplete: found.incomplete, ReadOnly: v.readOnly,
	}
}

func firstOf(paths []string) proc.Paths {
	slices.Sort(paths)
	paths = slices.Compact(paths)
	named := min(len(paths), maxNamed)
	return proc.Paths{First: paths[:named], More: len(paths) - named}
}

// changes collects how layers differ from the folders under them.
type changes struct {
	made, changed, deleted []string
	deadline               time.Time
	incomplete             bool
}

// folderPair is one folder, both in a layer and under it.
type folderPair struct {
	path         string
	upper, lower *os.Root
	replaced     bool   // it was removed and made again, so that nothing of lower shows
	gitFolder    string // the git folder that it is or lies in, if any
}

func (c *changes) addLayer(layer throwAway) {
	lower, err := os.OpenRoot(layer.dir)
	if !c.check(err) {
		return
	}
	defer lower.Close()
	c.addFolder(folderPair{path: layer.dir, upper: layer.upper, lower: lower})
}

// check reports whether err is nil. A file that a running command has just removed leaves no gap in the list.
func (c *changes) check(err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.incomplete = true
	}
	return err == nil
}

func (c *changes) addFolder(f folderPair) {
	if f.gitFolder == "" && isGitFolder(f.path) {
		f.gitFolder = f.path
	}
	f.replaced = f.replaced || isOpaque(f.upper)
	c.eachName(f.upper, func(name string) { c.addEntry(f, name) })
	if !f.replaced {
		return
	}
	c.eachName(f.lower, func(name string) {
		if _, err := f.upper.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return
		}
		if before, err := f.lower.Lstat(name); c.check(err) {
			c.record(f, &c.deleted, name, before)
		}
	})
}

// eachName visits the entries of dir, until time is up.
func (c *changes) eachName(dir *os.Root, visit func(name string)) {
	folder, err := dir.Open(".")
	if !c.check(err) {
		return
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(256)
		if err == io.EOF || !c.check(err) {
			return
		}
		for _, name := range names {
			if time.Now().After(c.deadline) {
				c.incomplete = true
				return
			}
			visit(name)
		}
	}
}

func (c *changes) addEntry(f folderPair, name string) {
	if f.gitFolder != "" && isGitHousekeeping(name) {
		return
	}
	after, err := f.upper.Lstat(name)
	if !c.check(err) {
		return
	}
	before, err := f.lower.Lstat(name)
	existed := c.check(err)
	switch {
	case isWhiteout(after):
		if existed {
			c.record(f, &c.deleted, name, before)
		}
	case !existed:
		c.record(f, &c.made, name, after)
	case before.IsDir() && after.IsDir():
		if before.Mode() != after.Mode() {
			c.record(f, &c.changed, name, after)
		}
		c.addSubfolder(f, name)
	case before.Mode() != after.Mode(), !f.sameContent(name, before, after): // the layer holds unchanged copies too
		c.record(f, &c.changed, name, after)
	}
}

func (c *changes) addSubfolder(f folderPair, name string) {
	upper, err := f.upper.OpenRoot(name)
	if !c.check(err) {
		return
	}
	defer upper.Close()
	lower, err := f.lower.OpenRoot(name)
	if !c.check(err) {
		return
	}
	defer lower.Close()
	f.path, f.upper, f.lower = filepath.Join(f.path, name), upper, lower
	c.addFolder(f)
}

// record adds an entry of f to one of c's lists. Whatever happened in a git folder is one change to that folder.
func (c *changes) record(f folderPair, list *[]string, name string, info fs.FileInfo) {
	switch {
	case f.gitFolder != "":
		c.changed = append(c.changed, f.gitFolder+"/")
	case info.IsDir():
		*list = append(*list, filepath.Join(f.path, name)+"/")
	default:
		*list = append(*list, filepath.Join(f.path, name))
	}
}

// sameContent compares two files of one type.
func (f folderPair) sameContent(name string, before, after fs.FileInfo) bool {
	switch {
	case before.Size() != after.Size():
		return false
	case after.Mode()&fs.ModeSymlink != 0:
		was, _ := f.lower.Readlink(name)
		is, _ := f.upper.Readlink(name)
		return was == is
	case !after.Mode().IsRegular() || after.Size() > maxCompared:
		return before.ModTime().Equal(after.ModTime())
	}
	was, errWas := readStart(f.lower, name, after.Size())
	is, errIs := readStart(f.upper, name, after.Size())
	return errWas == nil && errIs == nil && bytes.Equal(was, is)
}

// readStart does not wait on a FIFO that has taken the file's place.
func readStart(dir *os.Root, name string, size int64) ([]byte, error) {
	file, err := dir.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	_, err = file.ReadAt(data, 0)
	return data, err
}

// isGitHousekeeping reports whether a file in a git folder is written even when a command only
// looks: the index, which git status refreshes, and the folders of the jail's drafts.
func isGitHousekeeping(name string) bool {
	return slices.Contains([]string{"index", "index.lock", "config.jail", "config.worktree.jail"}, name) ||
		strings.HasPrefix(name, "sharedindex.")
}

// isWhiteout recognises an overlay's mark for a removed entry: a character device numbered 0.
func isWhiteout(info fs.FileInfo) bool {
	return info.Mode()&fs.ModeCharDevice != 0 && info.Sys().(*syscall.Stat_t).Rdev == 0
}

// isOpaque recognises an overlay's mark for a folder that hides the one under it.
func isOpaque(dir *os.Root) bool {
	folder, err := dir.Open(".")
	if err != nil {
		return false
	}
	defer folder.Close()
	var mark [1]byte
	_, err = unix.Fgetxattr(int(folder.Fd()), "user.overlay.opaque", mark[:])
	return err == nil && mark[0] == 'y'
}
