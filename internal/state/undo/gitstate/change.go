package gitstate

import (
	"fmt"
	"slices"
	"strings"

	"cell/internal/state/undo/blob"
	"cell/internal/sys/text"
)

// What the user calls the parts of a repository that are not refs.
const (
	indexLabel     = "the index"
	stashLabel     = "the stash"
	operationLabel = "the merge, rebase or other operation in progress"
)

// Change is how a repository differs between two moments. It encodes as JSON, and nil means no change.
type Change struct {
	Place     string     `json:"place,omitempty"`
	Refs      series     `json:"refs,omitempty"` // HEAD too
	Index     series     `json:"index,omitempty"`
	Stash     series     `json:"stash,omitempty"`
	Operation series     `json:"operation,omitempty"`
	Unborn    []raw      `json:"unborn,omitempty"` // branches that HEAD was on while they had no commit
	Packs     []blob.Sum `json:"packs,omitempty"`  // the objects that only one side needs, which git gc may prune
	Left      []string   `json:"left,omitempty"`
}

// parts returns the change's series in a fixed order.
func (c *Change) parts() []*series { return []*series{&c.Refs, &c.Index, &c.Stash, &c.Operation} }

func (c *Change) hasEdits() bool {
	return c != nil && slices.ContainsFunc(c.parts(), func(s *series) bool { return len(*s) > 0 })
}

func (c *Change) orNil() *Change {
	if !c.hasEdits() && len(c.Left) == 0 {
		return nil
	}
	return c
}

// Then returns the net of c and next. An item that someone else changed between the two counts as a conflict.
func (c *Change) Then(next *Change) *Change {
	if c == nil {
		return next
	}
	if next == nil {
		return c
	}
	both := *c
	both.Left = union(c.Left, next.Left)
	if !c.hasEdits() {
		both.Place = next.Place
	}
	if next.hasEdits() && next.Place != both.Place {
		both.Left = union(both.Left, []string{"the later changes to git (they were made in another repository)"})
		return &both
	}
	for i, part := range both.parts() {
		*part = part.then(*next.parts()[i])
	}
	both.Unborn, both.Packs = union(c.Unborn, next.Unborn), union(c.Packs, next.Packs)
	return both.orNil()
}

// union returns the distinct values of a and b, in order.
func union[T comparable](a, b []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Concat(a, b), func(value T) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

// Reversed returns the change that takes c back.
func (c *Change) Reversed() *Change {
	if c == nil {
		return nil
	}
	back := *c
	for _, part := range back.parts() {
		*part = part.reversed()
	}
	return &back
}

// Blobs returns the blobs that the change needs.
func (c *Change) Blobs() []blob.Sum {
	if c == nil {
		return nil
	}
	return slices.Concat(c.Packs, c.Refs.blobs(), c.Index.blobs(), c.Stash.blobs(), c.Operation.blobs())
}

// Gaps returns what cannot be taken back, each with its reason.
func (c *Change) Gaps() []string {
	if c == nil {
		return nil
	}
	return slices.Clone(c.Left)
}

// Describe returns a line for each item that changed.
func (c *Change) Describe() []string {
	if c == nil {
		return nil
	}
	var lines []string
	for _, b := range c.Refs {
		for _, e := range b.Edits {
			lines = append(lines, describeRef(e))
		}
		if b.Rows > 0 {
			lines = append(lines, text.Count(b.Rows, "ref"))
		}
	}
	paths := 0
	for _, b := range c.Index {
		paths += len(b.Edits) + b.Rows
	}
	if len(c.Index) == 1 {
		lines = append(lines, "index: "+text.Count(paths, "path"))
	}
	if len(c.Index) > 1 {
		lines = append(lines, "index: up to "+text.Count(paths, "path"))
	}
	if len(c.Stash) > 0 {
		lines = append(lines, "stash")
	}
	if len(c.Operation) > 0 {
		lines = append(lines, strings.TrimPrefix(operationLabel, "the "))
	}
	return lines
}

func describeRef(e edit) string {
	switch {
	case e.Before == "":
		return fmt.Sprintf("%s: created at %s", label(e.Name), short(e.After))
	case e.After == "":
		return fmt.Sprintf("%s: deleted, was %s", label(e.Name), short(e.Before))
	}
	return fmt.Sprintf("%s: %s to %s", label(e.Name), short(e.Before), short(e.After))
}

// short abbreviates a ref's value.
func short(value raw) string {
	if isID(string(value)) {
		return string(value[:7])
	}
	return text.Excerpt(strings.TrimPrefix(strings.TrimPrefix(string(value), symbolic), branchPrefix), 200)
}

// delta is a change's edits, loaded.
type delta struct{ refs, index, stash, operation []edit }

// parts has the order of [Change.parts].
func (d *delta) parts() []*[]edit { return []*[]edit{&d.refs, &d.index, &d.stash, &d.operation} }

func (d *delta) empty() bool { return len(d.refs)+len(d.index)+len(d.stash)+len(d.operation) == 0 }

func (c *Change) load(blobs Blobs) (d delta, err error) {
	for i, part := range d.parts() {
		if *part, err = c.parts()[i].load(blobs); err != nil {
			return d, err
		}
	}
	return d, nil
}

// labels names the items that d changes.
func (d *delta) labels() []string {
	var names []string
	for _, e := range d.refs {
		names = append(names, label(e.Name))
	}
	for i, name := range []string{indexLabel, stashLabel, operationLabel} {
		if len(*d.parts()[i+1]) > 0 {
			names = append(names, name)
		}
	}
	return names
}
