package gitstate

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// displacedPrefix starts the refs that keep what a forced move replaced. They are for the user to find and delete.
const displacedPrefix = "refs/cell/displaced/"

// keepDisplaced makes refs to the commits and staged files that the plan's forced edits replace. It returns, for
// each such item, the names of its refs.
func (p *plan) keepDisplaced(ctx context.Context, g *git) (map[string]string, error) {
	held := map[string][]string{}
	for _, e := range p.displaced.refs {
		if slices.Contains(p.todo.refs, e) {
			held[label(e.Name)] = idsOf(e.Name, e.Before)
		}
	}
	if len(p.displaced.stash) > 0 {
		held[stashLabel] = targets(reverse(p.todo.stash))
	}
	held[operationLabel] = targets(reverse(p.displaced.operation))
	commit, err := g.commitStaged(ctx, p.displaced.index)
	if err != nil {
		return nil, err
	}
	held[indexLabel] = commit

	kept := map[string]string{}
	for item, ids := range held {
		if len(ids) == 0 {
			continue
		}
		found, err := g.present(ctx, ids)
		if err != nil {
			return nil, err
		}
		var names []string
		for _, id := range found.among(ids) {
			names = append(names, displacedPrefix+id[:12])
			if err := p.l.shared.replace(displacedPrefix+id[:12], []byte(id+"\n")); err != nil {
				return nil, err
			}
		}
		kept[item] = strings.Join(names, ", ")
	}
	return kept, nil
}

// commitStaged makes a commit of what the edits replace in the index, and returns its id unless that is nothing.
// The sides of an unmerged path go into the folders stage-1 to stage-3.
func (g *git) commitStaged(ctx context.Context, edits []edit) ([]string, error) {
	var listing []byte
	for _, change := range edits {
		for _, e := range entriesOf(change.Name, change.Before, g.idSize) {
			dir := ""
			if stage := e.flags & flagStage >> 12; stage > 0 {
				dir = fmt.Sprintf("stage-%d/", stage)
			}
			if e.mode != modeFolder {
				listing = fmt.Appendf(listing, "%o %x\t%s%s\x00", e.mode, e.id, dir, e.path)
			}
		}
	}
	if listing == nil {
		return nil, nil
	}
	if _, err := g.run(ctx, listing, "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	tree, err := g.run(ctx, nil, "write-tree", "--missing-ok")
	if err != nil {
		return nil, err
	}
	message := []byte("Staged files that cell displaced\n")
	commit, err := g.run(ctx, message, "commit-tree", strings.TrimSpace(string(tree)))
	return strings.Fields(string(commit)), err
}
