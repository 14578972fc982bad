package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"cell/internal/sys/workspace"
)

// Info is what the system says of a path. Times are Unix nanoseconds.
type Info struct {
	Mode     fs.FileMode
	Size     int64
	Modified int64
	Changed  int64 // which, unlike Modified, no program can set
	ID       ID
	Links    uint64
	Device   uint64
}

func (info Info) state(kind Kind) State {
	st := State{Kind: kind, Mode: info.Mode & ModeBits, Size: info.Size, Modified: info.Modified, ID: info.ID}
	if info.Mode.IsDir() {
		st.Size = 0
	}
	return st
}

// Stat does not follow a link, and nothing exists by way of one.
func Stat(path string) (Info, error) {
	parent := filepath.Dir(path)
	if resolved, err := workspace.Real(parent); err == nil && resolved != parent {
		return Info{}, fs.ErrNotExist
	}
	return lstat(path)
}

// Missing reports whether an error of [Stat] means that nothing is there.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// readNames returns up to most names, or with most below 1 all of them.
func readNames(dir *os.File, most int) ([]string, error) {
	names, err := dir.Readdirnames(most)
	if err == io.EOF {
		err = nil
	}
	return names, err
}
