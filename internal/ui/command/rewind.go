package command

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"cell/internal/chat"
	"cell/internal/state/undo"
	"cell/internal/sys/text"
)

// rewind undoes turns up to one that the person picks, and gives its words back to the draft.
func rewind(c *call) error {
	_, mode, err := parseUndo(c.args)
	if err != nil || len(c.args) > 1 || len(c.args) == 1 && mode == undo.Refuse {
		return errUsage
	}
	if !c.app.AtPrompt() {
		return errors.New("/rewind needs the terminal's prompt; /undo N takes back the last N turns")
	}
	openings, err := c.app.Session().History.Openings()
	if err != nil {
		return err
	}
	if len(openings) == 0 {
		c.printf("there is no turn to rewind to")
		return nil
	}
	var choices []chat.Choice
	for i, words := range openings {
		choices = append(choices, chat.Choice{
			Name: strconv.Itoa(i + 1), Label: cmp.Or(words, "(no text)"), Detail: text.Count(i+1, "turn") + " back",
		})
	}
	count, _ := strconv.Atoi(pick(c, "Rewind to before", choices, ""))
	if count == 0 {
		c.printf("rewound no turn")
		return nil
	}
	return takeBack(c, openings[:count], mode)
}

// takeBack undoes the turns that these words opened, latest first, and any jobs between them.
func takeBack(c *call, openings []string, mode undo.Mode) error {
	var turns, steps, left int
	for turns < len(openings) {
		report, err := c.app.Session().History.Undo(c.ctx, mode)
		if err != nil {
			return stoppedShort(c, openings, turns, steps, err)
		}
		switch {
		case report.Interrupted: // taken back as the session opened, so not one of these
			c.showReport(report)
			continue
		case report.Turn.Job != "":
			c.printf("undid %s", report.Turn.Job)
		default:
			c.printf("undid %s", quoted(openings[turns]))
			turns++
		}
		if mode != undo.Force { // only then does the trash hold the person's own work
			report.Trash = ""
		}
		showChanges(c, report)
		steps, left = steps+1, left+len(report.Left)
	}
	but := ""
	if left > 0 {
		but = ", except for what is marked as left"
	}
	c.printf("rewound %s%s; %s reverses that", text.Count(turns, "turn"), but, redoFor(steps))
	c.Draft = openings[turns-1]
	return nil
}

// stoppedShort says how far a rewind got. That is printed, so that it shows after a cancel too.
func stoppedShort(c *call, openings []string, turns, steps int, err error) error {
	switch {
	case steps == 0:
		c.printf("rewound no turn")
	case turns == 0:
		c.printf("rewound no turn, only the jobs above; %s reverses that", redoFor(steps))
	default:
		c.printf("rewound only %d of the %d turns, to before %s; %s reverses that",
			turns, len(openings), quoted(openings[turns-1]), redoFor(steps))
	}
	obstacle, passable := errors.AsType[*undo.Obstacle](err)
	if passable {
		err = errors.New(obstacle.Advice("/rewind"))
	}
	return fmt.Errorf("could not take back %s: %w", quoted(openings[turns]), err)
}

func quoted(words string) string { return "“" + text.Excerpt(words, 60) + "”" }

func redoFor(steps int) string {
	if steps == 1 {
		return "/redo"
	}
	return "/redo " + strconv.Itoa(steps)
}
