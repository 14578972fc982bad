package chat

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Change is one file's bytes before and after. The same value feeds the diff on
// screen, a review and undo.
type Change struct {
	Path     string // resolved
	Old, New []byte
	Create   bool // the file does not exist yet
	Delete   bool // the file is removed, and New is empty
}

// Diff returns the change as the hunks of a unified diff, with no file header.
func (c *Change) Diff() string {
	diff := udiff.Unified("", "", string(c.Old), string(c.New))
	if at := strings.Index(diff, "@@"); at >= 0 {
		diff = diff[at:]
	}
	return strings.ToValidUTF8(diff, "\uFFFD")
}
