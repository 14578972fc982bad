package command

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cell/internal/app"
	"cell/internal/state/undo"
)

func undoCommands() []Command {
	ways := oneOf("skip", "force")
	return []Command{
		{
			Name: "/undo", Usage: "[N] [skip|force]", Summary: "take back the last turns, with their changes to files and git",
			run: undoTurns, complete: ways,
		},
		{Name: "/redo", Usage: "[N] [skip|force]", Summary: "bring back what /undo took", run: redoTurns, complete: ways},
		{
			Name: "/rewind", Usage: "[skip|force]", Summary: "pick an earlier turn to go back to, files and all",
			run: rewind, complete: ways,
		},
		{Name: "/diff", Usage: "[PATH]", Summary: "show what this session has changed", run: showDiff},
	}
}

func undoTurns(c *call) error { return c.repeat("undid", c.app.Session().History.Undo) }

func redoTurns(c *call) error { return c.repeat("redid", c.app.Session().History.Redo) }

// repeat undoes or redoes as many turns as were asked for, and stops at the first that fails.
func (c *call) repeat(did string, step app.Step) error {
	count, mode, err := parseUndo(c.args)
	if err != nil {
		return err
	}
	for n := range count {
		report, err := step(c.ctx, mode)
		switch {
		case err != nil && n > 0:
			return fmt.Errorf("%s only %d of the %d turns; for the next: %w", did, n, count, err)
		case err != nil:
			return err
		}
		c.showReport(report)
	}
	return nil
}

func parseUndo(args []string) (count int, mode undo.Mode, err error) {
	for _, word := range args {
		n, _ := strconv.Atoi(word)
		switch word = strings.ToLower(word); {
		case n > 0 && count == 0:
			count = n
		case word == "skip" && mode == undo.Refuse:
			mode = undo.Skip
		case word == "force" && mode == undo.Refuse:
			mode = undo.Force
		default:
			return 0, 0, errUsage
		}
	}
	return max(count, 1), mode, nil
}

func headline(r app.Report) string {
	verb, what := "undid", "the last turn"
	if r.Redo {
		verb, what = "redid", "the turn"
	}
	ending := "; /redo brings it back"
	switch {
	case strings.HasPrefix(r.Turn.Job, "/"):
		what = "the inline commands of " + r.Turn.Job
	case r.Turn.Job != "":
		what = "the job " + r.Turn.Job
	case r.Told:
		what = fmt.Sprintf("the files of turn %d", r.Turn.Number)
		ending = "; its messages were compacted or cleared, so the model was told"
	}
	if len(r.Left) > 0 {
		what = "part of " + what
	}
	switch {
	case r.Interrupted:
		return fmt.Sprintf("finished an interrupted /%so, which %s %s", verb[:3], verb, what)
	case r.Redo:
		ending = ""
	}
	return verb + " " + what + ending
}

func (c *call) showReport(r app.Report) {
	c.printf("%s", headline(r))
	showChanges(c, r)
}

func showChanges(c *call, r app.Report) {
	list := func(label string, items []string) {
		for _, item := range items {
			c.printf("  %-8s %s", label, item)
		}
	}
	list("restored", r.Restored)
	list("removed", r.Removed)
	way := "back to"
	if r.Redo {
		way = "to"
	}
	for _, m := range r.Moved {
		c.printf("  moved    %s %s %s", m.From, way, m.To)
	}
	list("git", r.Git)
	list("left", r.Left)
	if len(r.Unwatched) > 0 && !r.Redo {
		c.printf("changes deep inside these are not watched, so any stay: %s", strings.Join(r.Unwatched, ", "))
	}
	if r.Trash != "" {
		c.printf("what it took out is kept in %s", r.Trash)
	}
}

func showDiff(c *call) (err error) {
	s, path, none := c.app.Session(), "", "this session has changed no file"
	if c.rest != "" {
		given := unquoted(c.rest)
		path, err = s.Workspace.Resolve(given)
		none += " in " + given
	}
	if err != nil {
		return errors.New("cannot use that path: " + err.Error())
	}
	diff, err := s.History.Diff(c.ctx, path)
	if err != nil {
		return err
	}
	c.Diff, c.Paged = diff != "", true
	c.printf("%s", cmp.Or(diff, none))
	return nil
}
