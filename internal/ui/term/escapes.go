package term

import "time"

// escapeGap is the longest time between two presses of Esc that belong together.
const escapeGap = 600 * time.Millisecond

// interrupts reports whether a key stops what is going on. Esc pressed twice
// in a hurry arrives as alt+esc.
func interrupts(key string) bool { return key == "esc" || key == "alt+esc" || key == "ctrl+c" }

// escapes tells Esc Esc at an idle prompt from a run of them that began by stopping something.
type escapes struct {
	last    time.Time // of the latest Esc, unless another key has followed
	stopped bool      // the run has stopped something
}

// twice takes every key, and reports whether it ends an Esc Esc that had nothing to stop.
func (e *escapes) twice(key string, idle bool) bool {
	if key != "esc" && key != "alt+esc" {
		*e = escapes{}
		return false
	}
	inRun := time.Since(e.last) < escapeGap
	e.last, e.stopped = time.Now(), !idle || inRun && e.stopped
	return !e.stopped && (inRun || key == "alt+esc")
}

// idle reports whether the prompt is empty, with nothing running or waiting.
func (ui *UI) idle() bool {
	return ui.draft.Empty() && !ui.draft.Searching() && !ui.work.busy() && len(ui.work.waiting) == 0 &&
		ui.questions.current == nil && !ui.watch.active()
}
