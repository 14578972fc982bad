package gitstate

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"cell/internal/sys/text"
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
		for end := strings.LastIndexByte(name, '/'); end > 0 && !edited[name]; end = strings.LastIndexByte(name[:end], '/') {
			if added[name[:end]] {
				found[raw(name[:end])] = append(found[raw(name[:end])], name)
			}
		}
	}
	return found
}

// leaveRefs takes out of the plan the refs for which reason gives one.
func (p *plan) leaveRefs(reason func(edit) string) {
	p.todo.refs = slices.DeleteFunc(p.todo.refs, func(e edit) bool {
		why := reason(e)
		if why != "" {
			p.leave(label(e.Name), why)
		}
		return why != ""
	})
}

// leavePaths takes paths of the index out of the plan, with any that could not be added while they stay.
func (p *plan) leavePaths(edits []edit, reason string) {
	if len(edits) == 0 {
		return
	}
	staying, leaving := map[string]string{}, map[raw]bool{}
	for _, e := range edits {
		staying[string(e.Name)], leaving[e.Name] = string(e.Before), true
	}
	maps.DeleteFunc(staying, func(_, value string) bool { return value == "" })
	for name := range obstacles(staying, nil, p.todo.index) {
		leaving[name] = true
	}
	p.todo.index = slices.DeleteFunc(p.todo.index, func(e edit) bool { return leaving[e.Name] })
	paths := fmt.Sprintf("%q", edits[0].Name)
	if len(leaving) > 1 {
		paths += " and " + text.Count(len(leaving)-1, "other path")
	}
	p.leave(indexLabel+" for "+paths, reason)
}

// leaveConflicts takes out of the plan all that would need force.
func (p *plan) leaveConflicts() {
	conflicting := map[raw]string{}
	for _, e := range p.displaced.refs {
		conflicting[e.Name] = changedReason
	}
	p.leaveRefs(func(e edit) string { return conflicting[e.Name] })
	p.leavePaths(p.displaced.index, changedReason)
	if len(p.displaced.stash) > 0 {
		p.todo.stash = nil
		p.leave(stashLabel, changedReason)
	}
	if len(p.displaced.operation) > 0 {
		p.todo.operation = nil
		p.leave(operationLabel, changedReason)
	}
	p.displaced = delta{}
}

// outcome returns the refs as they will be.
func (p *plan) outcome() map[string]string {
	refs := maps.Clone(p.refs)
	for _, e := range p.todo.refs {
		refs[string(e.Name)] = string(e.After)
	}
	maps.DeleteFunc(refs, func(_, value string) bool { return value == "" })
	return refs
}

// leaveImpossible takes out the refs that would clash with others, or leave HEAD on a branch that is gone.
// HEAD may be on a missing branch only if it is among unborn.
func (p *plan) leaveImpossible(unborn []raw) {
	for planned := -1; planned != len(p.todo.refs); {
		planned = len(p.todo.refs)
		edited := map[string]bool{}
		for _, e := range p.todo.refs {
			edited[string(e.Name)] = true
		}
		inTheWay := obstacles(p.refs, edited, p.todo.refs)
		refs := p.outcome()
		branch, attached := strings.CutPrefix(refs[headName], symbolic)
		stranded := attached && refs[branch] == "" && !slices.Contains(unborn, raw(branch))
		p.leaveRefs(func(e edit) string {
			switch {
			case len(inTheWay[e.Name]) > 0:
				return label(raw(slices.Min(inTheWay[e.Name]))) + " is in its way"
			case stranded && e.Name == headName:
				return label(raw(branch)) + " no longer exists"
			case stranded && e.Name == raw(branch):
				return "it is checked out"
			}
			return ""
		})
	}
}

// secureObjects brings back the objects that the plan needs, and takes out the items for which it cannot.
func (p *plan) secureObjects(ctx context.Context, g *git, restore func() error) error {
	needed := targets(slices.Concat(p.todo.refs, p.todo.stash))
	mentioned := targets(p.todo.operation) // not every id in a message or a patch is one of this repository
	var staged []string
	for _, e := range p.todo.index {
		staged = append(staged, stagedIDs(e.After, g.idSize)...)
	}
	local, remote := tipsOf(p.refs)
	all := slices.Concat(needed, mentioned, staged, local, remote)
	found, err := g.present(ctx, all)
	if err != nil {
		return err
	}
	known := found.among(slices.Concat(local, remote))
	whole, err := g.connected(ctx, slices.Concat(needed, mentioned), known)
	if err != nil || whole && found.hasAll(staged) {
		return err
	}
	if err := restore(); err != nil {
		return err
	}
	if found, err = g.present(ctx, all); err != nil {
		return err
	}
	if whole, err = g.connected(ctx, needed, known); err != nil {
		return err
	}
	pruned := func(edits ...edit) bool {
		if whole || err != nil {
			return false
		}
		var ok bool
		ok, err = g.connected(ctx, targets(edits), known)
		return !ok
	}
	p.leaveRefs(func(e edit) string {
		if pruned(e) {
			return prunedReason
		}
		return ""
	})
	if pruned(p.todo.stash...) {
		p.todo.stash = nil
		p.leave(stashLabel, prunedReason)
	}
	whollyThere := func(e edit) bool { return found.hasAll(stagedIDs(e.After, g.idSize)) }
	p.leavePaths(slices.DeleteFunc(slices.Clone(p.todo.index), whollyThere), prunedReason)
	return err
}
