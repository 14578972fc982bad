// Package snapshot records what a folder holds, at a cost that follows what has
// changed since the last time.
//
// A snapshot is a [Tree] of listings in a blob store, as in git. Each listing also
// has its files' sizes and times, so the last snapshot is the cache for the next:
// a file is read again only if those have changed, and a folder listed again only
// if its own have.
package snapshot

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"

	"cell/internal/state/undo/blob"
)

// MaxFile is the size above which a snapshot does not copy a file.
const MaxFile = 32 << 20

// Kind is what is at a path.
type Kind string

// The kinds.
const (
	Absent Kind = ""
	File   Kind = "file"
	Link   Kind = "link"
	Folder Kind = "folder"
	// Opaque is a file or a whole folder of which there is no copy. It can be
	// recognised, and moved, but not made again.
	Opaque Kind = "opaque"
)

// Reason is why something is opaque. Its text is for the person.
type Reason string

// The reasons.
const (
	Ignored    Reason = "ignored by git"
	Repository Reason = "a repository's own folder"
	Protected  Reason = "protected"
	Large      Reason = "too large to copy"
	Crowded    Reason = "past the limits of a snapshot"
	Unreadable Reason = "unreadable"
	Special    Reason = "not a regular file"
	Outside    Reason = "outside the workspace"
)

// ModeBits are the bits of a mode that are kept and restored.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// ID tells a file or folder from every other, and follows it through a rename.
// The time is needed because an inode's number is soon used again.
type ID struct {
	Inode uint64 `json:"inode,omitempty"`
	Born  int64  `json:"born,omitempty"` // Unix nanoseconds; zero where the system does not say
}

// State is what is at a path.
type State struct {
	Kind Kind `json:"kind,omitempty"`
	// Mode has ModeBits, and ModeDir for an opaque folder.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Sum is that of a file's content or a link's target. For something opaque it
	// covers names, sizes and times, and is zero if those are too many to look at.
	Sum      blob.Sum `json:"sha256,omitzero"`
	Size     int64    `json:"size,omitempty"`
	Modified int64    `json:"modified,omitempty"` // Unix nanoseconds
	ID       ID       `json:"id,omitzero"`
	Why      Reason   `json:"why,omitempty"`
}

// IsDir reports whether s is a folder, opaque or not.
func (s State) IsDir() bool { return s.Kind == Folder || s.Mode.IsDir() }

// Copied reports whether s has content in the blob store.
func (s State) Copied() bool { return s.Kind == File || s.Kind == Link }

// Unwatched reports whether s is a folder inside which a change may go unseen.
func (s State) Unwatched() bool { return s.Kind == Opaque && s.Sum == blob.Sum{} }

// Same reports whether two states are the same for all that undo restores.
func (s State) Same(t State) bool {
	switch {
	case s.Kind != t.Kind:
		return false
	case s.Kind == Folder:
		return s.Mode == t.Mode
	case s.Unwatched():
		return t.Unwatched() && s.ID == t.ID && s.Modified == t.Modified
	}
	return s.Mode == t.Mode && s.Sum == t.Sum
}

// Look describes what is at path now, in the same terms as like, so that the two
// can be compared. It copies nothing.
func Look(path string, like State) State {
	info, err := Stat(path)
	switch {
	case Missing(err):
		return State{}
	case err != nil:
		return State{Kind: Opaque, Why: Unreadable}
	case like.Kind == Opaque:
		return Describe(path, info, like.Why, nil)
	case info.Mode.IsRegular() && (like.Kind != File || like.Size != info.Size):
		return info.state(File) // it differs anyway, so it is not read
	case info.Mode.IsRegular():
		return hashFile(path, info)
	}
	st, _ := read(path, info)
	return st
}

func hashFile(path string, info Info) State {
	f, err := openFile(path)
	if err != nil {
		return Describe(path, info, Unreadable, nil)
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return Describe(path, info, Unreadable, nil)
	}
	st := info.state(File)
	hash.Sum(st.Sum[:0])
	return st
}

// read describes a path, and returns its content. Only a link's sum is set.
func read(path string, info Info) (State, []byte) {
	switch {
	case info.Mode.IsDir():
		return info.state(Folder), nil
	case info.Mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return Describe(path, info, Unreadable, nil), nil
		}
		st := info.state(Link)
		st.Mode, st.Sum = 0, blob.Of([]byte(target))
		return st, []byte(target)
	case !info.Mode.IsRegular():
		return Describe(path, info, Special, nil), nil
	case info.Size > MaxFile:
		return Describe(path, info, Large, nil), nil
	}
	f, err := openFile(path)
	if err != nil {
		return Describe(path, info, Unreadable, nil), nil
	}
	defer f.Close()
	// A file that is still being written is taken as far as it went. Its times will differ next time.
	data := make([]byte, info.Size)
	n, err := io.ReadFull(f, data)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return Describe(path, info, Unreadable, nil), nil
	}
	st := info.state(File)
	st.Size = int64(n)
	return st, data[:n]
}

// Copy describes the file or link at path, and puts its content into the store.
func Copy(blobs *blob.Store, path string, info Info) (State, error) {
	st, data := read(path, info)
	if !st.Copied() {
		return st, nil
	}
	sum, err := blobs.Put(data)
	st.Sum = sum
	return st, err
}
