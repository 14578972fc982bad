package gitstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// Since returns how the repository differs from before, or nil if it does not. A non-zero until is when cell was
// killed: what changed later may be the user's work, so it is only named among the gaps.
func (r *Repo) Since(ctx context.Context, before *Snapshot, until time.Time) (*Change, error) {
	if before == nil {
		return nil, nil
	}
	l, err := locate(r.root)
	if err != nil {
		return nil, err
	}
	if l == nil {
		return &Change{Left: []string{"the git repository (.git was removed)"}}, nil
	}
	defer l.close()
	if l.place != before.Place {
		return &Change{Left: []string{"the git repository (.git now leads to another)"}}, nil
	}
	defer l.dropShield(before.Shield)
	after, err := r.snapshot(ctx, l)
	if err != nil {
		return nil, err
	}
	if problem := cmp.Or(before.BadRefs, after.BadRefs); problem != "" {
		return &Change{Left: []string{"any change to git (the repository cannot be read: " + problem + ")"}}, nil
	}
	c := &comparison{l: l, blobs: r.blobs, before: before, after: after, change: &Change{Place: l.place}}
	if err := c.findEdits(); err != nil {
		return nil, fmt.Errorf("comparing the git repository: %w", err)
	}
	if !until.IsZero() {
		c.leaveLaterThan(until)
	}
	if c.edits.empty() {
		return c.change.orNil(), nil
	}
	g, err := r.newGit(l)
	if errors.Is(err, errNoGit) {
		c.leave(strings.Join(c.edits.labels(), ", "), err.Error())
		return c.change, nil
	}
	if err != nil {
		return nil, err
	}
	defer g.close()
	g.useShield(before.Shield)
	if err := c.store(ctx, g); err != nil {
		return nil, fmt.Errorf("recording the change to the git repository: %w", err)
	}
	return c.change, nil
}

// comparison works out the change between two snapshots.
type comparison struct {
	l             *layout
	blobs         Blobs
	before, after *Snapshot
	edits         delta
	change        *Change
}

func (c *comparison) leave(item, reason string) {
	c.change.Left = append(c.change.Left, item+" ("+reason+")")
}

func (c *comparison) findEdits() error {
	for _, e := range compare(c.before.Watched, c.after.Watched) {
		c.change.Left = append(c.change.Left, string(e.Name))
	}
	edits, err := compareTables(c.blobs, slices.Concat(c.before.Own, c.before.Refs),
		slices.Concat(c.after.Own, c.after.Refs))
	if err != nil {
		return err
	}
	fetched := c.fetchedTags()
	for _, e := range edits {
		switch {
		case e.Name == operation:
			c.edits.operation = append(c.edits.operation, e)
		case e.Name == stashRef || e.Name == stashLog:
			c.edits.stash = append(c.edits.stash, e)
		case strings.HasPrefix(string(e.Name), remotePrefix):
			c.notePush(e)
		case e.Before == "" && fetched[e.Name] == e.After:
			// The tag came with a fetch.
		case slices.Contains(c.before.Elsewhere, e.Name):
			// The other worktree made this commit.
		case slices.Contains(c.after.Elsewhere, e.Name):
			c.leave(label(e.Name), elsewhereReason)
		default:
			c.edits.refs = append(c.edits.refs, e)
		}
	}
	if c.before.BadIndex != c.after.BadIndex {
		_, reason, _ := strings.Cut(max(c.before.BadIndex, c.after.BadIndex), " ")
		c.leave(indexLabel, reason)
		return nil
	}
	c.edits.index, err = compareTables(c.blobs, c.before.Index, c.after.Index)
	return err
}

// fetchedTags returns the tags that a fetch between the snapshots brought, with their ids.
func (c *comparison) fetchedTags() map[raw]raw {
	if c.before.Fetched == c.after.Fetched {
		return nil
	}
	tags := map[raw]raw{}
	for line := range strings.Lines(c.l.own.line("FETCH_HEAD")) {
		id, _, _ := strings.Cut(line, "\t")
		if _, rest, ok := strings.Cut(line, "\ttag '"); ok {
			name, _, _ := strings.Cut(rest, "' of ")
			tags[raw(tagPrefix+name)] = raw(id)
		}
	}
	return tags
}

// notePush adds a gap if it was a push that changed a remote's branch. The branch's log says so, if it has one.
func (c *comparison) notePush(e edit) {
	const reason = "a remote is never changed"
	name := strings.TrimPrefix(label(e.Name), remotePrefix)
	if !isID(string(e.After)) && !isID(string(e.Before)) {
		return
	}
	log := c.l.shared.line("logs/" + string(e.Name))
	if log == "" && c.before.Fetched == c.after.Fetched {
		c.leave("any push that moved or deleted "+name, reason)
	}
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		if strings.HasSuffix(line, "\tupdate by push") {
			c.leave("the push to "+name, reason)
			return
		}
		if e.Before != "" && strings.HasPrefix(line, string(e.Before)) {
			return
		}
	}
}

// leaveLaterThan turns the edits whose files were written after until into gaps.
func (c *comparison) leaveLaterThan(until time.Time) {
	later := func(f folder, name string) bool {
		// The removal of a file shows in the nearest folder that is left.
		for name != "." && stampOf(f.path(name)) == (stamp{}) {
			name = path.Dir(name)
		}
		return stampOf(f.path(name)).modified > until.UnixNano()
	}
	repacked := stampOf(c.l.shared.path("packed-refs")).modified > until.UnixNano()
	laterRef := func(e edit) bool {
		if e.Name == headName {
			return later(c.l.own, headName)
		}
		return later(c.l.shared, string(e.Name)) || repacked && c.l.shared.line(string(e.Name)) == ""
	}
	laterFile := func(e edit) bool { return later(c.l.own, string(e.Name)) }

	var late delta
	c.edits.refs = slices.DeleteFunc(c.edits.refs, func(e edit) bool {
		if !laterRef(e) {
			return false
		}
		late.refs = append(late.refs, e)
		return true
	})
	if later(c.l.own, "index") {
		late.index, c.edits.index = c.edits.index, nil
	}
	if slices.ContainsFunc(c.edits.stash, laterRef) {
		late.stash, c.edits.stash = c.edits.stash, nil
	}
	if slices.ContainsFunc(operationEdits(c.edits.operation), laterFile) {
		late.operation, c.edits.operation = c.edits.operation, nil
	}
	for _, item := range late.labels() {
		c.leave(item, "it changed after cell was stopped, so it may be your work")
	}
}

// operationEdits returns the edits to single files that the edit of the operation's row stands for.
func operationEdits(row []edit) []edit {
	if len(row) == 0 {
		return nil
	}
	return compare(operationFilesOf(row[0].Before), operationFilesOf(row[0].After))
}

func operationFilesOf(value raw) map[string]string {
	files := map[string]string{}
	_ = decodeRows(string(value), files) // encodeRows made it
	return files
}

// store puts the edits into the change, with the objects that they need.
func (c *comparison) store(ctx context.Context, g *git) (err error) {
	for i, part := range c.change.parts() {
		if *part, err = newSeries(c.blobs, *c.edits.parts()[i]); err != nil {
			return err
		}
	}
	var sides [2]map[string]string
	for i, s := range []*Snapshot{c.before, c.after} {
		if sides[i], err = slices.Concat(s.Own, s.Refs).load(c.blobs); err != nil {
			return err
		}
		branch, attached := strings.CutPrefix(sides[i][headName], symbolic)
		if attached && sides[i][branch] == "" {
			c.change.Unborn = union(c.change.Unborn, []raw{raw(branch)})
		}
	}
	c.change.Packs, err = g.keep(ctx, c.blobs, c.edits, sides[0], sides[1])
	if errors.As(err, new(*gitError)) && ctx.Err() == nil {
		// The edits can still be taken back for as long as git has the objects.
		c.leave("any commit or staged file that git gc prunes", "no copy could be kept: "+err.Error())
		return nil
	}
	return err
}
