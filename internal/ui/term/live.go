package term

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/sys/text"
)

const (
	prompt = "> "
	// mostLiveRows is kept low because rows that a shrinking window pushes off the
	// top can no longer be erased.
	mostLiveRows = 12
)

// promptMark leads the draft, and in the scrollback what the person sent.
func (p palette) promptMark() string { return p.paint(boldCyan, prompt) }

// liveRows lays out the bottom of the screen: what is unfinished, then the
// input, then status.
func (ui *UI) liveRows() rows {
	width, height := ui.console.size()
	v := ui.view

	below := slices.Concat(ui.work.waitingRows(), v.childRows(spinner()))
	if !ui.questions.onScreen() {
		below = slices.Concat(below, ui.work.statusRow(!ui.watch.active()), ui.watch.statusRow(), ui.plan.rows(width))
		below = append(below, ui.status.row(width))
	}
	choices := ui.questions.rows(width, min(height/2, mostLiveRows))
	if !ui.questions.onScreen() && !ui.Dumb {
		choices = ui.menu.rows(width, height/2-len(below))
		if len(choices) > 0 { // the status line would read as one more choice
			below[len(below)-1] = v.hintRow(width, "tab completes", "esc closes")
		}
	}
	below = append(choices, below[max(len(choices)+len(below)-height/2, 0):]...)
	for i := range below {
		below[i] = fit(below[i], width)
	}

	var live rows
	if ui.questions.onScreen() || !ui.draft.Empty() || ui.draft.Searching() || !ui.work.busy() {
		lead := v.promptMark()
		if ui.questions.onScreen() {
			lead = ui.questions.current.prompt()
		}
		input := ui.editor().View(lead, width, max(min(height-len(below)-1, mostLiveRows), 1))
		live = rows{text: input.Rows, caret: true, row: input.Row, col: input.Col}
	}

	if len(live.text) == 0 && len(below) == 1 {
		live.text = []string{""} // until the spinner comes, so that the status line does not jump
	}

	var above []string
	if !ui.questions.onScreen() {
		for _, line := range v.unfinished() {
			above = append(above, wrap(line, width)...)
		}
		above = append(above, v.running()...)
	}
	room := max(min(height-1-len(below)-len(live.text), mostLiveRows), 0)
	above = above[max(len(above)-room, 0):]
	if live.caret {
		live.row += len(above)
	}
	live.text = slices.Concat(above, live.text, below)
	return live
}

// wrap breaks a painted line where the terminal will once it is printed. Each
// row carries the styles that it starts in, since the rows above may be left out.
func wrap(line string, width int) []string {
	rows := strings.Split(ansi.Hardwrap(strings.ReplaceAll(line, "\t", "        "), width, true), "\n")
	var open string
	for i, row := range rows {
		row, open = open+row, ""
		for rest := row; ; {
			_, after, found := strings.Cut(rest, "\x1b[")
			if !found {
				break
			}
			var parameters string
			parameters, rest, _ = strings.Cut(after, "m")
			if parameters == "" || parameters == "0" {
				open = ""
			} else {
				open += "\x1b[" + parameters + "m"
			}
		}
		rows[i] = row
		if open != "" {
			rows[i] += ansi.ResetStyle
		}
	}
	return rows
}

func (w *work) waitingRows() (rows []string) {
	for _, input := range slices.Concat(w.steered, w.waiting) {
		rows = append(rows, w.view.paint(dim, "queued: "+oneLine(w.view.shorten(shown(input)))))
	}
	return rows
}

func (w *work) statusRow(escCancels bool) []string {
	t, v := w.main, w.view
	if t == nil || !w.turning && time.Since(t.began) < tick {
		return nil
	}
	parts := []string{fmt.Sprintf("%.0fs", time.Since(t.began).Seconds())}
	if v.doing != "" {
		parts = append(parts, v.doing)
	}
	if v.streamed > 0 {
		const bytesPerToken = 4
		parts = append(parts, "~"+text.Short(v.streamed/bytesPerToken+1)+" tok")
	}
	if escCancels {
		parts = append(parts, "esc cancels")
	}
	return []string{v.paint(cyan, spinner()) + " " + v.paint(dim, strings.Join(parts, " · "))}
}

func spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[time.Now().UnixNano()/int64(tick)%int64(len(frames))])
}
