package chat

import "io/fs"

// Change is one file's bytes before and after. The same value feeds the diff on
// screen, a review and undo.
type Change struct {
	Path     string // resolved
	Old, New []byte
	Create   bool // the file does not exist yet
	Delete   bool // the file is removed, and New is empty

	// OldMode and NewMode are set only by a merge, which also changes permissions,
	// folders and links. A link's bytes are its target.
	OldMode, NewMode fs.FileMode
}

// OnlyFolder reports whether the change just makes or removes a folder.
func (c *Change) OnlyFolder() bool {
	return (c.Create || c.OldMode.IsDir()) && (c.Delete || c.NewMode.IsDir())
}

// ChangedFile is what a turn did to one file, by a tool or by a command. Paths
// are as a person is shown them.
type ChangedFile struct {
	Verb           string // added, changed, deleted or renamed
	Path           string
	From           string // its former path, if it was renamed
	Added, Removed int    // lines; both are 0 if they were not counted
}
