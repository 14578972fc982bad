package gitstate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Apply takes the repository from c's before to its after. It names the items that are now as c wants them, and
// those that it left, each with the reason. An item in conflict is left unless force is set, in which case what it
// held is first kept under refs/cell/displaced. After an interruption, the same call finishes the work.
//
// Call it once the work tree's files are in place, so that the index can record them as unchanged.
func (r *Repo) Apply(ctx context.Context, c *Change, force bool) (done, left []string, err error) {
	if !c.hasEdits() {
		return nil, nil, nil
	}
	d, err := c.load(r.blobs)
	if err != nil || d.empty() {
		return nil, nil, err
	}
	leaveAll := func(reason string) []string { return []string{strings.Join(d.labels(), ", ") + " (" + reason + ")"} }
	l, err := locate(r.root)
	if err != nil {
		return nil, nil, err
	}
	if l == nil {
		return nil, leaveAll("the repository is gone"), nil
	}
	defer l.close()
	if l.place != c.Place {
		return nil, leaveAll(".git now leads to another repository"), nil
	}
	g, err := r.newGit(l)
	if errors.Is(err, errNoGit) {
		return nil, leaveAll(err.Error()), nil
	}
	if err != nil {
		return nil, nil, err
	}
	defer g.close()
	unlock, err := l.lockRepository(ctx, d)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()

	p, err := r.newPlan(ctx, l, d)
	if err != nil {
		return nil, nil, err
	}
	if !force {
		p.leaveConflicts()
	}
	if err := p.secureObjects(ctx, g, func() error { return g.restore(ctx, r.blobs, c.Packs) }); err != nil {
		return nil, nil, fmt.Errorf("bringing back git's objects: %w", err)
	}
	p.leaveImpossible(c.Unborn)
	kept, err := p.keepDisplaced(ctx, g)
	if err != nil {
		return nil, nil, fmt.Errorf("keeping what force would displace in git: %w", err)
	}
	if err := p.carryOut(ctx, r.root); err != nil {
		return nil, p.left, fmt.Errorf("changing the git repository: %w", err)
	}
	for _, item := range slices.Concat(p.already, p.todo.labels()) {
		if kept[item] != "" {
			item += " (what it held is kept as " + kept[item] + ")"
		}
		done = append(done, item)
	}
	return done, p.left, nil
}

func (p *plan) carryOut(ctx context.Context, root string) error {
	if err := p.writeRefs(ctx); err != nil {
		return err
	}
	if len(p.todo.index) > 0 {
		written := stampOf(p.l.own.path("index")).modified
		index, err := editIndex(p.indexFile, written, p.todo.index, p.l.idSize(), root)
		if err != nil {
			return err
		}
		if err := p.l.own.replace("index", index); err != nil {
			return err
		}
	}
	for _, file := range operationEdits(p.todo.operation) {
		content, exists := strings.CutPrefix(string(file.After), "=")
		if err := p.l.own.set(string(file.Name), exists, content); err != nil {
			return err
		}
	}
	if len(p.todo.operation) > 0 || slices.Contains(p.already, operationLabel) {
		for _, dir := range operationFolders {
			_ = p.l.own.Remove(dir) // succeeds only for an empty one, which git would still take for an operation
		}
	}
	return nil
}
