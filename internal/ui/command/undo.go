package command

import (
	"cmp"
	"strings"

	"cell/internal/state/undo"
)

func undoCommands() []Command {
	return []Command{
		{Name: "/undo", Summary: "take back the last turn and its changes to files", run: undoTurn},
		{Name: "/redo", Summary: "bring back what /undo took", run: redoTurn},
		{Name: "/diff", Summary: "show what this session has changed", run: showDiff},
	}
}

func undoTurn(c *call) error {
	report, told, err := c.app.Session().History.Undo()
	if err != nil {
		return err
	}
	if told {
		c.printf("undid the files of turn %d; its messages were compacted or cleared, so the model was told",
			report.Turn.Number)
	} else {
		c.printf("undid the last turn; /redo brings it back")
	}
	c.listFiles(report)
	return nil
}

func redoTurn(c *call) error {
	report, err := c.app.Session().History.Redo()
	if err != nil {
		return err
	}
	c.printf("redid the turn")
	c.listFiles(report)
	return nil
}

func (c *call) listFiles(r undo.Report) {
	for _, path := range r.Restored {
		c.printf("  restored %s", path)
	}
	for _, path := range r.Removed {
		c.printf("  removed  %s", path)
	}
	for _, path := range r.Left {
		c.printf("  left     %s (too large to copy, or changed around a crash)", path)
	}
	if r.Missed {
		c.printf("some of what its commands changed may not be covered")
	}
}

func showDiff(c *call) error {
	diff, err := c.app.Session().History.Diff()
	if err != nil {
		return err
	}
	c.Diff = diff != ""
	c.printf("%s", cmp.Or(strings.TrimSuffix(diff, "\n"), "this session has changed no file"))
	return nil
}
