package gitstate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cell/internal/sys/text"
)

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
	staged := stagedBy(p.todo.index, g.idSize)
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
	whollyThere := func(e edit) bool {
		_, required := stagedIDs(e.After, g.idSize)
		return found.hasAll(required)
	}
	p.leavePaths(slices.DeleteFunc(slices.Clone(p.todo.index), whollyThere), prunedReason)
	return err
}
