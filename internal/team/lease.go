package team

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/team/job"
	"cell/internal/tool"
	"cell/internal/tool/files"
	"cell/internal/workspace"
)

// Leases says which child has each file that a running job created. It goes by
// resolved path, so no other spelling gets around it. The zero value is ready.
type Leases struct {
	mu   sync.Mutex
	held map[string]lease // by folded path
}

type lease struct {
	run   *run
	child string
	stage int
}

// openTo reports whether c holds the lease, or may take it over from an earlier stage.
func (l lease) openTo(c *child) bool {
	return l.run == c.run && (l.child == c.Name || l.stage < c.Stage)
}

func (l lease) refusal(path string) error {
	return fmt.Errorf("refused: %s is leased to %s; write a new file of your own instead", path, l.child)
}

func (ls *Leases) holder(path string) (lease, bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l, held := ls.held[workspace.Fold(path)]
	return l, held
}

func (ls *Leases) open(c *child, path string) bool {
	l, held := ls.holder(path)
	return held && l.openTo(c)
}

// take gives c the lease unless another child was quicker, and returns the one
// that was there before.
func (ls *Leases) take(c *child, path string) (before lease, err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	before, held := ls.held[workspace.Fold(path)]
	if held && !before.openTo(c) {
		return before, before.refusal(c.run.Workspace.Show(path))
	}
	ls.set(path, lease{c.run, c.Name, c.Stage})
	return before, nil
}

// giveBack undoes take.
func (ls *Leases) giveBack(path string, before lease) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.set(path, before)
}

// set records a lease, or with the zero lease drops it.
func (ls *Leases) set(path string, l lease) {
	if ls.held == nil {
		ls.held = map[string]lease{}
	}
	if ls.held[workspace.Fold(path)] = l; l.run == nil {
		delete(ls.held, workspace.Fold(path))
	}
}

// restore gives a resumed job its files back.
func (ls *Leases) restore(r *run) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for path, name := range r.plan.Owners {
		if _, held := ls.held[workspace.Fold(path)]; !held {
			// The file of a child that the plan no longer has is anyone's, as -1 comes before every stage.
			stage := slices.IndexFunc(r.plan.Stages(), func(s job.Stage) bool { return slices.Contains(s.Workers, name) })
			ls.set(path, lease{r, name, stage})
		}
	}
}

func (ls *Leases) release(r *run) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	maps.DeleteFunc(ls.held, func(_ string, l lease) bool { return l.run == r })
}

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
