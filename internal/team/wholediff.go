package team

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/workspace"
	"cell/internal/team/job"
	"cell/internal/team/view"
)

// mostDiff bounds one review, in bytes. A larger diff is refused and not shortened,
// since a reviewer must see all that it approves.
const mostDiff = 400 << 10

const taskRules = "The change must serve the task, and do nothing harmful or unrelated."

// wholeDiffRequest asks for one review of all that a child changed in its own workspace.
func wholeDiffRequest(c job.Child, ws *workspace.Workspace, changes []*chat.Change) (string, error) {
	renamed := renames(changes)
	var diff strings.Builder
	for _, change := range changes {
		other := renamed[change]
		switch {
		case other == nil:
			diff.WriteString(describe(ws.Show(change.Path), change))
		case change.Create:
			fmt.Fprintf(&diff, "=== %q: moved unchanged from %q\n", ws.Show(change.Path), ws.Show(other.Path))
		}
		if diff.Len() > mostDiff {
			return "", fmt.Errorf("its diff is over %d KiB, which is too much to review; "+
				"delete what was generated, or do a part and say in your report what remains", mostDiff>>10)
		}
	}
	return fmt.Sprintf("The rules:\n%s\n\nThe child's task:\n%s\n\nAll that it changed:\n%s",
		cmp.Or(c.EditRules, taskRules), c.Works, untrusted.Wrap("diff", c.Name, diff.String())), nil
}

// renames pairs each deleted file with a new one that is just the same, both ways.
func renames(changes []*chat.Change) map[*chat.Change]*chat.Change {
	type content struct {
		sum  [sha256.Size]byte
		mode fs.FileMode
	}
	deleted, pairs := map[content]*chat.Change{}, map[*chat.Change]*chat.Change{}
	for _, change := range changes {
		if change.Delete && change.OldMode.IsRegular() { // a link means something else in another folder
			deleted[content{sha256.Sum256(change.Old), change.OldMode}] = change
		}
	}
	for _, change := range changes {
		if !change.Create || len(deleted) == 0 {
			continue
		}
		key := content{sha256.Sum256(change.New), change.NewMode}
		if from := deleted[key]; from != nil {
			pairs[change], pairs[from] = from, change
			delete(deleted, key)
		}
	}
	return pairs
}

// describe gives one file's part of the diff.
func describe(path string, c *chat.Change) string {
	var what string
	switch {
	case c.Delete:
		return fmt.Sprintf("=== %q: deleted (%s)\n", path, kindOf(c.OldMode, c.Old))
	case c.Create:
		what = "new " + kindOf(c.NewMode, c.New)
	case c.OldMode == c.NewMode && isText(c):
		what = "changed"
	default:
		what = fmt.Sprintf("was a %s, is a %s", kindOf(c.OldMode, c.Old), kindOf(c.NewMode, c.New))
	}
	header := fmt.Sprintf("=== %q: %s\n", path, what)
	switch {
	case isText(c):
		return header + c.Diff()
	case c.NewMode.IsRegular() && !view.Binary(c.New):
		return header + (&chat.Change{New: c.New}).Diff()
	}
	return header
}

func kindOf(mode fs.FileMode, content []byte) string {
	switch {
	case mode.IsDir():
		return "folder"
	case !mode.IsRegular():
		return fmt.Sprintf("link to %q", content)
	case view.Binary(content):
		return fmt.Sprintf("binary file of %d bytes, mode %o", len(content), mode.Perm())
	}
	return fmt.Sprintf("file of %d bytes, mode %o", len(content), mode.Perm())
}

// isText reports whether a change has a diff that a person could read.
func isText(c *chat.Change) bool {
	return c.OldMode.IsRegular() && c.NewMode.IsRegular() && !view.Binary(c.Old) && !view.Binary(c.New)
}
