package team

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/text"
	"cell/internal/team/view"
	"cell/internal/tool"
)

// errNotAccepted marks a refusal of what the work is, as against a conflict. A child
// that meets it by withdrawing all its work has not done its task.
var errNotAccepted = errors.New("it was not accepted")

// mostStale bounds how often a merge starts again because someone changed one of its files.
const mostStale = 5

// mergeWork brings a child's work into the workspace, all or nothing. Its error is worded for the child.
func mergeWork(ctx context.Context, c *child, work *view.Work) error {
	release, err := c.run.Views.Claim(ctx, work.Paths())
	if err != nil {
		return err
	}
	defer release()

	m := &merger{child: c}
	checks := func(gate call.Check) []call.Check { return []call.Check{m.checkLeases, gate, m.checkDiff} }
	for range mostStale {
		m.merge, err = work.Merge(ctx)
		if err != nil || len(m.merge.Changes) == 0 {
			return err
		}
		err = c.run.Supervisor.Merge(ctx, c.fullName(), m, checks)
		if !errors.Is(err, view.ErrStale) {
			break
		}
	}
	return err
}

// merger is the tool whose one call is a merge, so that a merge takes the path of
// every other change: leases, gate, review, undo. No model is offered it.
type merger struct {
	*child
	merge *view.Merge
	// approved has the files that the reviewer saw. It outlasts a new start of the merge, since
	// the child's work is still the same. A file that needed no change at first is not among them.
	approved []string
}

func (m *merger) Spec() chat.ToolSpec { return chat.ToolSpec{Name: "merge", Kind: chat.EditTool} }

func (m *merger) Plan([]byte) (*tool.Plan, error) {
	plan := &tool.Plan{Subject: text.Excerpt(strings.Join(m.shown(), ", "), 200), Run: m.apply}
	for _, change := range m.merge.Changes {
		write := effect.Write{Path: change.Path, Change: func() (*chat.Change, error) { return change, nil }}
		plan.Effects.Writes = append(plan.Effects.Writes, write)
	}
	return plan, nil
}

// files returns the changes to files and links. Folders only follow those.
func (m *merger) files() []*chat.Change {
	return slices.DeleteFunc(slices.Clone(m.merge.Changes), (*chat.Change).OnlyFolder)
}

func (m *merger) shown() (paths []string) {
	for _, change := range m.files() {
		paths = append(paths, m.run.Workspace.Show(change.Path))
	}
	return paths
}

// checkLeases names every file that is not the child's to change, so that one mend does for all.
func (m *merger) checkLeases(context.Context, *call.Call) error {
	var refused []string
	for _, change := range m.files() {
		shown := m.run.Workspace.Show(change.Path)
		l, held := m.run.Leases.holder(change.Path)
		switch {
		case m.granted(change.Path):
		case held && !l.openTo(m.child):
			refused = append(refused, fmt.Sprintf("%s (leased to %s)", shown, l.child))
		case held, change.Create, change.OldMode.IsDir():
		case !change.Delete && bytes.Equal(change.Old, change.New):
			refused = append(refused, fmt.Sprintf("%s (its mode was %o)", shown, change.OldMode.Perm()))
		default:
			refused = append(refused, shown)
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("%w, since these files are not yours to change: %s. Put them back as they were, "+
		"and say in your report what should change", errNotAccepted, text.Excerpt(strings.Join(refused, ", "), 2000))
}

func (m *merger) checkDiff(ctx context.Context, _ *call.Call) error {
	if !slices.ContainsFunc(m.shown(), func(file string) bool { return !slices.Contains(m.approved, file) }) {
		return nil
	}
	request, err := wholeDiffRequest(m.Child, m.run.Workspace, m.files())
	if err == nil {
		err = m.judge(ctx, "the work of "+m.Name, request)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotAccepted, err)
	}
	m.approved = m.shown()
	return nil
}

// apply saves what the merge will change before it does, so that a crash loses neither
// leases nor a report's files. If the merge fails, that is taken back.
func (m *merger) apply(context.Context, tool.Runtime) (tool.Result, error) {
	claim, err := m.claim(m.files(), func(change *chat.Change) bool {
		l, held := m.run.Leases.holder(change.Path)
		if held {
			return l.openTo(m.child) // else it stays a sibling's, and was granted
		}
		return change.Create
	})
	if err != nil {
		return tool.Result{}, err
	}
	if err := m.run.Views.Apply(m.merge); err != nil {
		claim.withdraw()
		return tool.Result{}, err
	}
	m.report.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.report.Files, m.shown()))))
	result := tool.Result{Text: "merged " + text.Count(len(m.files()), "file")}
	result.Changes = slices.DeleteFunc(m.files(), func(c *chat.Change) bool { return !isText(c) })
	return result, nil
}
