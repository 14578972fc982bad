package team

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/agent"
	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
	"cell/internal/team/job"
	"cell/internal/team/view"
	"cell/internal/tool"
)

// mostMends bounds how often work goes back to its child. Rejections have a lower
// limit of their own; this one leaves room for conflicts with several siblings.
const mostMends = 8

// ownWorkspace is a child at work in a private view. Nothing holds it back there.
// When it answers, its work is merged, or goes back to it to mend.
type ownWorkspace struct {
	*child
	spec agent.Spec // as for the shared workspace
}

// hasOwnWorkspace is false for a child that could merge nothing anyway.
func hasOwnWorkspace(c *child) bool {
	return c.Workspace == job.Own && !c.ReadOnly && !c.run.Config().Mode.ChangesNothing()
}

// work goes on until the child's work is merged, or cannot be. The view then stays
// on disk for a later run, and the work is also kept as a patch.
func (o ownWorkspace) work(ctx context.Context, opening []*chat.Message) chat.Outcome {
	var refused *view.Work
	var refusal error
	for mends := 0; ; mends++ {
		outcome, work := o.turnInView(ctx, opening)
		switch {
		case work == nil:
			return outcome
		case outcome.Ending != chat.Answered:
			outcome.Err = errors.Join(outcome.Err, o.keep(ctx, work))
			return outcome
		case work.Same(refused) && !mayHavePassed(refusal), len(work.Paths()) == 0 && errors.Is(refusal, errNotAccepted):
			return unmerged(outcome, errors.Join(refusal, o.keep(ctx, work)))
		}

		insists := work.Same(refused)
		refused, refusal = work, mergeWork(ctx, o.child, work)
		if refusal == nil {
			return o.merged(outcome, work)
		}
		unkept := o.keep(ctx, work)
		if ctx.Err() != nil || insists || o.lockedOut() || mends == mostMends {
			return unmerged(outcome, errors.Join(refusal, unkept))
		}
		o.announce("worker", "the work of %s goes back to it: %s", o.Name, text.Excerpt(refusal.Error(), 200))
		opening = []*chat.Message{note("None of your work is merged yet: " + refusal.Error() +
			"\nIt is all still in your workspace. Mend it, then give your whole report again.")}
	}
}

// mayHavePassed reports whether a refusal lay with the workspace, so that the same work is worth one more try.
func mayHavePassed(refusal error) bool {
	return errors.Is(refusal, view.ErrConflict) || errors.Is(refusal, view.ErrStale)
}

func note(content string) *chat.Message { return chat.Note(untrusted.EscapeTag("cell-note", content)) }

// turnInView runs one turn. The work is nil if the view could not be opened or read.
func (o ownWorkspace) turnInView(ctx context.Context, opening []*chat.Message) (chat.Outcome, *view.Work) {
	folder := o.run.jobs.View(o.run.id, o.Name)
	v, conflicts, err := o.run.Views.Open(ctx, view.Options{Folder: folder, Jail: o.run.Supervisor.Jail()})
	if err != nil {
		return failure(fmt.Errorf("cannot open its own workspace: %w", err)), nil
	}
	if len(conflicts) > 0 {
		opening = append(opening, note("Your workspace now has what others have changed. Resolve these conflicts:\n"+
			text.Middle(strings.Join(conflicts, "\n"), mostReport)))
	}

	spec := o.spec
	spec.Workspace, spec.Commands, spec.MayRewrite = v.Workspace, v.Commands, nil
	spec.Checks = func(gate call.Check) []call.Check { return []call.Check{staysIn(v.Workspace), gate} }
	spec.Wrappers = []call.Wrapper{hideMount(v.Workspace), noteBases(v)}
	outcome := o.turn(ctx, spec, opening...)

	work, err := v.Close()
	if work == nil {
		outcome.Ending, outcome.Err = chat.Failed, fmt.Errorf("cannot read its work, which is in %s: %w", folder, err)
	} else if err != nil {
		o.run.Log.Warnf("core", "%s: %v", spec.Name, err)
	}
	return outcome, work
}

// staysIn is the check that keeps the file tools in a view. Added folders are not part of it.
func staysIn(ws *workspace.Workspace) call.Check {
	return func(_ context.Context, c *call.Call) error {
		for _, w := range c.Plan.Effects.Writes {
			if !workspace.Within(ws.Root, w.Path) {
				return fmt.Errorf("refused: %s is outside your workspace, where you change nothing", w.Path)
			}
		}
		return nil
	}
}

// noteBases is the wrapper that tells a view what each call changes.
func noteBases(v *view.View) call.Wrapper {
	return func(_ context.Context, c *call.Call, next call.Next) (tool.Result, error) {
		changes, _ := c.Plan.Effects.Changes() // the tool meets any error again, and words it
		if err := v.BeforeWrite(changes); err != nil {
			return tool.Result{}, err
		}
		result, err := next()
		if c.Plan.Effects.Command != nil {
			_ = v.AfterCommand() // a file that is still changing gets its base later
		}
		return result, err
	}
}

// hideMount is the wrapper that gives results the paths that commands know.
func hideMount(ws *workspace.Workspace) call.Wrapper {
	return func(_ context.Context, _ *call.Call, next call.Next) (tool.Result, error) {
		result, err := next()
		if err != nil && ws.InCommands(err.Error()) != err.Error() {
			err = errors.New(ws.InCommands(err.Error()))
		}
		result.Text = ws.InCommands(result.Text)
		for i, change := range result.Changes {
			shown := *change
			shown.Path = ws.Original(change.Path)
			result.Changes[i] = &shown
		}
		return result, err
	}
}

// patchPath is in the session's output, where the supervisor may read it. No clean-up enters that folder.
func (o ownWorkspace) patchPath() string {
	return filepath.Join(o.run.Workspace.Output, "patches", o.run.id+"-"+o.Name+".patch")
}

// keep saves the work as a patch, even for a child that was stopped.
func (o ownWorkspace) keep(ctx context.Context, work *view.Work) error {
	err := work.SavePatch(context.WithoutCancel(ctx), o.patchPath())
	if _, err := os.Stat(o.patchPath()); err == nil {
		o.report.Patch = o.patchPath()
	}
	if err != nil {
		return fmt.Errorf("cannot save its work as a patch; running the job again takes it up: %w", err)
	}
	return nil
}

func unmerged(outcome chat.Outcome, why error) chat.Outcome {
	outcome.Ending, outcome.Err = chat.Failed, fmt.Errorf("none of its work was merged: %w", why)
	return outcome
}

// merged clears away the view and its patch, and says what the merge left out.
func (o ownWorkspace) merged(outcome chat.Outcome, work *view.Work) chat.Outcome {
	if err := work.Discard(); err != nil {
		o.run.Log.Warnf("core", "%s: %v", o.fullName(), err)
	}
	_ = os.Remove(o.patchPath()) // there is one only after a refusal
	o.report.Patch = ""
	if len(work.Ignored) > 0 {
		outcome.Text += "\n[Not merged, since git ignores them: " +
			text.Excerpt(strings.Join(work.Ignored, ", "), 500) + "]"
	}
	return outcome
}

// ownRights is what a child with its own workspace is told that it may do.
func ownRights(c *child) string {
	rights := "You have a private copy of the workspace, where your tools and commands may do anything: edit, format, " +
		"generate, rename, delete, build and run. When you report, your changes to files are reviewed and merged, " +
		"all or none, so leave no scratch files. Commits, and what git ignores, are not merged."
	granted := c.Granted(c.run.Workspace)
	if !slices.Contains(granted, ".") {
		rights += "\nYou may add files. Of those that exist, you may change only "
		if len(granted) > 0 {
			rights += "`" + strings.Join(granted, "`, `") + "`, and "
		}
		rights += "those that children before you created. Leave every other file as it is, also when you format."
	}
	if c.EditRules != "" {
		rights += "\nThe review goes by these rules: " + c.EditRules
	}
	return rights
}
