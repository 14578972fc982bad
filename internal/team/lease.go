package team

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"cell/internal/sys/workspace"
	"cell/internal/team/job"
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

// openTo reports whether c holds the lease, or may take it over: from an
// earlier stage, or in a serial one from a child that has finished.
func (l lease) openTo(c *child) bool {
	return l.run == c.run && (l.child == c.Name || l.stage < c.Stage || slices.Contains(c.heirTo, l.child))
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
	ls.held[workspace.Fold(path)] = l
	if l.run == nil {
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
			hasIt := func(s job.Stage) bool { return slices.Contains(s.Workers, name) }
			ls.set(path, lease{r, name, slices.IndexFunc(r.plan.Stages(), hasIt)})
		}
	}
}

func (ls *Leases) release(r *run) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	maps.DeleteFunc(ls.held, func(_ string, l lease) bool { return l.run == r })
}
