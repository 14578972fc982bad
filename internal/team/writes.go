package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
	"cell/internal/tool/files"
)

// standing says who a file belongs to.
type standing int

const (
	absent   standing = iota // it does not exist yet
	leased                   // a child of a running job created it
	existing                 // it was there before, so a change needs a grant and a review
)

// checkLeases comes before the gate, so that nobody is asked about a file that
// the child may not change anyway.
func (c *child) checkLeases(_ context.Context, made *call.Call) error {
	writes := made.Plan.Effects.Writes
	if len(writes) == 0 {
		return nil // reads run at once, and must leave the child's fields alone
	}
	c.standing = map[string]standing{}
	for _, w := range writes {
		if err := c.checkLease(w.Path); err != nil {
			return err
		}
	}
	return nil
}

func (c *child) checkLease(path string) error {
	ws := c.run.Workspace
	// A lease is taken before its file appears. So, asked in this order, a file
	// that a sibling is creating never passes for one that was always there.
	_, missing := os.Lstat(path)
	l, held := c.run.Leases.holder(path)
	if held {
		c.standing[path] = leased
	} else if missing == nil {
		c.standing[path] = existing
	}
	switch {
	case !ws.Contains(path):
		return fmt.Errorf("refused: %s is outside the workspace, where a child agent changes nothing", path)
	case held && !l.openTo(c):
		return l.refusal(ws.Show(path))
	case c.standing[path] == existing && !c.granted(path):
		return c.notYours(path)
	case files.HardLinked(path):
		return fmt.Errorf("refused: %s is a hard link, so a change would reach a file of another name; "+
			"write a new file instead", ws.Show(path))
	}
	return nil
}

// checkChanges comes after the gate, since working out a change reads its file.
// From then on the change is fixed, and it is applied only to the bytes that it
// was worked out from, however long a review takes.
func (c *child) checkChanges(ctx context.Context, made *call.Call) error {
	if effects := &made.Plan.Effects; len(effects.Writes) > 1 {
		if _, err := effects.Changes(); err != nil { // so no review is spent on a part of a call that must fail
			return err
		}
	}
	for _, w := range made.Plan.Effects.Writes {
		change, err := w.Change()
		l, held := c.run.Leases.holder(w.Path)
		switch {
		case held && !l.openTo(c): // a sibling took it meanwhile
			return l.refusal(c.run.Workspace.Show(w.Path))
		case err != nil || change == nil:
		case c.standing[w.Path] == existing:
			err = c.review(ctx, made.Name, made.Arguments, change)
		case c.standing[w.Path] == absent && !change.Create: // it has appeared meanwhile
			err = c.notYours(w.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// own is the wrapper that leases a child the files it creates or takes over, and
// lists all that it changes in its report.
func (c *child) own(_ context.Context, made *call.Call, next call.Next) (tool.Result, error) {
	changes, _ := made.Plan.Effects.Changes() // checkChanges has seen any error
	if len(changes) == 0 {
		return next()
	}
	claim, err := c.claim(changes, func(change *chat.Change) bool { return c.standing[change.Path] != existing })
	if err != nil {
		return tool.Result{}, err
	}
	result, err := next()
	if err != nil {
		claim.withdraw()
		return tool.Result{}, err
	}
	for _, change := range changes {
		if shown := c.run.Workspace.Show(change.Path); !slices.Contains(c.report.Files, shown) {
			c.report.Files = append(c.report.Files, shown)
		}
	}
	return result, nil
}

func (c *child) notYours(path string) error {
	return fmt.Errorf("refused: %s is not yours to change; write a new file instead, "+
		"and say in your report what should change", c.run.Workspace.Show(path))
}

// granted reports whether path is on the child's editable list, or below a folder that is.
func (c *child) granted(path string) bool {
	path = filepath.ToSlash(workspace.Fold(path))
	return slices.ContainsFunc(c.Editable, func(pattern string) bool {
		pattern = workspace.Fold(filepath.ToSlash(pattern))
		return pattern == path || doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}
