package chat

// Change is one file's bytes before and after. The same value feeds the diff on
// screen, a review and undo.
type Change struct {
	Path     string // resolved
	Old, New []byte
	Create   bool // the file does not exist yet
	Delete   bool // the file is removed, and New is empty
}
