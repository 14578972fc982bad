package gitstate

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	changedReason   = "it has changed since"
	elsewhereReason = "another worktree has it checked out"
	prunedReason    = "git has pruned objects that it needs"
)

// plan is what Apply is going to do to the repository as it is now.
type plan struct {
	l         *layout
	refs      map[string]string // as they are now, with HEAD, the stash and the operation
	indexFile []byte
	todo      delta    // each edit's Before is the present value
	displaced delta    // those of todo that are conflicts
	already   []string // items that are as the change wants them
	left      []string
}

func (p *plan) leave(item, reason string) { p.left = append(p.left, item+" ("+reason+")") }

// Conflicts names the items that are neither as c found them nor as it left them.
func (r *Repo) Conflicts(ctx context.Context, c *Change) ([]string, error) {
	if !c.hasEdits() {
		return nil, nil
	}
	l, err := locate(r.root)
	if l == nil {
		return nil, err
	}
	defer l.close()
	if l.place != c.Place {
		return nil, nil // Apply leaves everything, even by force
	}
	d, err := c.load(r.blobs)
	if err != nil {
		return nil, err
	}
	p, err := r.newPlan(ctx, l, d)
	if err != nil {
		return nil, err
	}
	return p.displaced.labels(), nil
}

// newPlan plans every edit, as if by force.
func (r *Repo) newPlan(ctx context.Context, l *layout, d delta) (*plan, error) {
	refs, err := l.readRefs()
	if err != nil {
		return nil, err
	}
	own, err := l.readOwn()
	if err != nil {
		return nil, err
	}
	maps.Copy(refs, own)
	p := &plan{l: l, refs: refs}
	p.planRefs(d.refs)
	p.planStash(d.stash)
	p.planOperation(d.operation)
	if len(d.index) == 0 {
		return p, nil
	}
	p.indexFile, err = r.readIndex(ctx, l)
	if err != nil {
		p.leave(indexLabel, err.Error())
		return p, context.Cause(ctx)
	}
	return p, p.planIndex(d.index)
}

// fromNow returns e as an edit of the present value.
func (p *plan) fromNow(e edit) edit {
	return edit{Name: e.Name, Before: raw(p.refs[string(e.Name)]), After: e.After}
}

func (p *plan) planRefs(edits []edit) {
	elsewhere := p.l.checkedOutElsewhere()
	for _, e := range edits {
		step := p.fromNow(e)
		branch := raw(strings.TrimPrefix(string(e.After), symbolic))
		switch {
		case step.Before == step.After:
			p.already = append(p.already, label(e.Name))
		case slices.Contains(elsewhere, e.Name):
			p.leave(label(e.Name), elsewhereReason)
		case e.Name == headName && slices.Contains(elsewhere, branch):
			p.leave(headName, "another worktree has "+label(branch)+" checked out")
		default:
			p.todo.refs = append(p.todo.refs, step)
			if e.conflicts(string(step.Before)) {
				p.displaced.refs = append(p.displaced.refs, step)
			}
		}
	}
}

func (p *plan) planStash(edits []edit) {
	conflict := false
	for _, e := range edits {
		if step := p.fromNow(e); step.Before != step.After {
			p.todo.stash = append(p.todo.stash, step)
			conflict = conflict || e.conflicts(string(step.Before))
		}
	}
	if conflict {
		p.displaced.stash = p.todo.stash
	}
	if len(edits) > 0 && len(p.todo.stash) == 0 {
		p.already = append(p.already, stashLabel)
	}
}

func (p *plan) planOperation(edits []edit) {
	for _, e := range edits {
		step := p.fromNow(e)
		if step.Before == step.After {
			p.already = append(p.already, operationLabel)
			continue
		}
		p.todo.operation = []edit{step}
		// Files are judged one by one, since a killed Apply leaves some on each side.
		expected := operationFilesOf(e.Before)
		for _, file := range operationEdits(p.todo.operation) {
			if e.Mixed || string(file.Before) != expected[string(file.Name)] {
				p.displaced.operation = p.todo.operation
			}
		}
	}
}

func (p *plan) planIndex(edits []edit) error {
	current := map[string]string{}
	err := scanPaths(p.indexFile, p.l.idSize(), func(name, value []byte) { current[string(name)] = string(value) })
	if err != nil {
		return err
	}
	edited := map[string]bool{}
	for _, e := range edits {
		edited[string(e.Name)] = true
	}
	inTheWay := obstacles(current, edited, edits)
	for _, e := range edits {
		step := edit{Name: e.Name, Before: raw(current[string(e.Name)]), After: e.After}
		if step.Before == step.After {
			continue
		}
		steps := []edit{step}
		for _, name := range inTheWay[e.Name] {
			steps = append(steps, edit{Name: raw(name), Before: raw(current[name])})
		}
		p.todo.index = append(p.todo.index, steps...)
		if e.conflicts(string(step.Before)) || len(steps) > 1 {
			p.displaced.index = append(p.displaced.index, steps...)
		}
	}
	if len(p.todo.index) == 0 {
		p.already = append(p.already, indexLabel)
	}
	return nil
}

// obstacles finds, for each name that the edits add, the rows that cannot exist beside it, since one would be the
// other's folder. Rows that are edited themselves do not count.
func obstacles(rows map[string]string, edited map[string]bool, edits []edit) map[raw][]string {
	found := map[raw][]string{}
	added := map[string]bool{}
	for _, e := range edits {
		if e.After == "" || rows[string(e.Name)] != "" {
			continue
		}
		added[string(e.Name)] = true
		for dir := path.Dir(string(e.Name)); len(dir) > 0 && dir != path.Dir(dir); dir = path.Dir(dir) {
			for _, name := range []string{dir, dir + "/"} { // a sparse index has rows for folders
				if rows[name] != "" && !edited[name] {
					found[e.Name] = append(found[e.Name], name)
				}
			}
		}
	}
	for name := range rows {
		for end := range len(name) {
			if name[end] == '/' && added[name[:end]] && !edited[name] {
				found[raw(name[:end])] = append(found[raw(name[:end])], name)
			}
		}
	}
	return found
}
