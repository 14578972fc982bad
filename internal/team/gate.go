package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/sys/workspace"
	"cell/internal/team/job"
	"cell/internal/tool"
	"cell/internal/tool/files"
)

// leaseGate narrows the session's gate to what one child may change.
type leaseGate struct {
	*child
	session agent.Gate
}

func (g leaseGate) Decide(ctx context.Context, from chat.Source, name string, plan *tool.Plan) error {
	if plan.Write == nil {
		return g.session.Decide(ctx, from, name, plan)
	}
	ws, path := g.run.Workspace, plan.Write.Path
	// A lease is taken before its file appears. So, asked in this order, a file
	// that a sibling is creating never passes for one that was always there.
	_, missing := os.Lstat(path)
	l, held := g.run.Leases.holder(path)
	existing := !held && missing == nil
	switch {
	case !ws.Contains(path):
		return fmt.Errorf("refused: %s is outside the workspace, where a child agent changes nothing", path)
	case held && !l.openTo(g.child):
		return l.refusal(ws.Show(path))
	case existing && !g.granted(path):
		return g.notYours(path)
	case files.HardLinked(path):
		return fmt.Errorf("refused: %s is a hard link, so a change would reach a file of another name; write a new file instead", ws.Show(path))
	}
	if err := g.session.Decide(ctx, from, name, plan); err != nil {
		return err
	}
	// From here on the change is fixed, and it is applied only to the bytes that
	// it was worked out from, however long a review takes.
	change, err := plan.Write.Change()
	switch l, taken := g.run.Leases.holder(path); {
	case taken && !l.openTo(g.child): // in the meantime
		return l.refusal(ws.Show(path))
	case err != nil || change == nil:
		return err
	case existing:
		if err := g.review(ctx, name, plan.Arguments, change); err != nil {
			return err
		}
	case !held && !change.Create: // it has appeared since
		return g.notYours(path)
	}
	run := plan.Run
	plan.Run = func(ctx context.Context, rt tool.Runtime) (result tool.Result, err error) {
		apply := func() error {
			result, err = run(ctx, rt)
			return err
		}
		if existing {
			err = apply()
		} else {
			err = g.owning(path, apply)
		}
		if shown := ws.Show(path); err == nil && !slices.Contains(g.report.Files, shown) {
			g.report.Files = append(g.report.Files, shown)
		}
		return result, err
	}
	return nil
}

func (c *child) notYours(path string) error {
	return fmt.Errorf("refused: %s is not yours to change; write a new file instead, and say in your report what should change", c.run.Workspace.Show(path))
}

// granted reports whether path is on the child's editable list, or below a folder that is.
func (c *child) granted(path string) bool {
	path = filepath.ToSlash(workspace.Fold(path))
	return slices.ContainsFunc(c.Editable, func(pattern string) bool {
		pattern = workspace.Fold(filepath.ToSlash(pattern))
		return pattern == path || doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}

// owning makes a file the child's, on disk too, and only then changes it. If the
// change fails, the file is whose it was.
func (c *child) owning(path string, change func() error) error {
	before, err := c.run.Leases.take(c, path)
	if err != nil {
		return err
	}
	if before.child == c.Name {
		return change()
	}
	if err = c.run.update(func(j *job.Job) { j.Owners[path] = c.Name }); err == nil {
		err = change()
	}
	if err != nil {
		_ = c.run.update(func(j *job.Job) { // if this fails, the next save carries it
			if j.Owners[path] = before.child; before.run == nil {
				delete(j.Owners, path)
			}
		})
		c.run.Leases.giveBack(path, before)
	}
	return err
}
